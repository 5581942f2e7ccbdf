//! Globals.
//!
//! Each file has a table of its own. A name that is not there is looked for among the VM's
//! globals, then among those that required files had when they had loaded, then in our API, and last
//! among those that required files have set since.

use super::file;
use crate::scripting::bind::chain::{self, CLASS};
use crate::scripting::runtime::{Cx, native};
use crate::scripting::stdlib::ADOPT;
use crate::vm::{Key, Outcome, Push, Raise, Returned, Stack, Table, Value};

static ENV_METATABLE: Key = Key("env metatable");
/// Maps each global of a required file to that file's table.
pub(crate) static PROVIDERS: Key = Key("providers");

pub(super) fn offer_our_globals(stack: &Stack<'_>) {
    let metatable = stack.new_table();
    stack.set(metatable, "__index", native!(find_global));
    stack.set_metatable(stack.globals(), Some(metatable));
}

pub(super) fn new(stack: &Stack<'_>) -> Table {
    let env = stack.new_table_for(0, 8);
    stack.set(env, "_G", env);
    stack.set_metatable(env, Some(shared_metatable(stack)));
    env
}

pub(crate) fn shared_metatable(stack: &Stack<'_>) -> Table {
    stack.private_table(&ENV_METATABLE, |metatable| {
        fill_metatable(stack, metatable, stack.globals());
    })
}

fn fill_metatable(stack: &Stack<'_>, metatable: Table, index: impl Push) {
    stack.set(metatable, "__index", index);
    stack.set(metatable, "__newindex", native!(define_global));
    stack.set(metatable, &ADOPT, native!(adopt_metatable));
}

/// `setmetatable(_G, ...)`, as a strict mode does. It sees only the names that nobody defines.
fn adopt_metatable(cx: &mut Cx<'_>) -> Outcome {
    if let Some(env) = cx.arg(0).table() {
        set_class(cx, env, cx.arg(1).table());
    }
    Ok(Returned::NOTHING)
}

/// Chains a script's metatable behind ours.
pub(crate) fn set_class(stack: &Stack<'_>, env: Table, class: Option<Table>) {
    let metatable = stack.new_table();
    fill_metatable(stack, metatable, native!(find_global_or_ask_script));
    stack.set(metatable, &CLASS, class);
    stack.set_metatable(env, Some(metatable));
}

fn find_global_or_ask_script(cx: &mut Cx<'_>) -> Outcome {
    let (env, name) = (cx.arg(0), cx.arg(1));
    let value = match cx.index(cx.globals(), name)? {
        Value::Nil => chain::index(cx, env, name)?,
        found => found,
    };
    cx.give(value)
}

/// Lets every file of the VM read the globals of `env`, as they could after a stock `require`.
pub(super) fn export(cx: &mut Cx<'_>, env: Table) -> Result<(), Raise> {
    let (providers, globals) = (cx.private_table(&PROVIDERS, drop), cx.globals());
    let (mut entries, mut count) = (cx.entries(env), 0);
    while let Some((name, _)) = entries.next(cx) {
        count += 1;
        cx.set(providers, name, env);
        if cx.text(name).is_some_and(|name| cx.rt.config.globals.contains_key(name)) {
            cx.set(globals, name, Value::Nil);
        }
    }
    cx.charge(count)
}

fn find_global(cx: &mut Cx<'_>) -> Outcome {
    let name = cx.arg(1);
    let providers = cx.get(cx.registry(), &PROVIDERS).table();
    if let Some(env) = providers.and_then(|providers| cx.get(providers, name).table()) {
        return cx.give(cx.get(env, name));
    }
    let Some(&global) = cx.text(name).and_then(|name| cx.rt.config.globals.get(name)) else {
        return find_late_global(cx, name);
    };
    let value = global.make(cx)?;
    cx.set(cx.globals(), name, value);
    cx.give(value)
}

fn find_late_global(cx: &mut Cx<'_>, name: Value) -> Outcome {
    const FILES_PER_INSTRUCTION: usize = 8;
    let count = cx.rt.vm.files.exported.len();
    cx.charge((count / FILES_PER_INSTRUCTION) as u64)?;
    for place in (0..count).rev() {
        let mark = cx.mark();
        let value = cx.get(file::globals_of(cx, cx.rt.vm.files.exported[place]), name);
        if !value.is_nil() {
            return cx.give(value);
        }
        cx.cut(mark);
    }
    cx.give(Value::Nil)
}

fn define_global(cx: &mut Cx<'_>) -> Outcome {
    let is_loading = matches!(cx.rt.world.owners.current, crate::world::Owner::File(_));
    if cx.arg_bytes(1) == Some(b"update") && !is_loading {
        let (vm, gained) = (cx.rt.vm_id(), &mut cx.rt.update_order.gained_update);
        gained.extend((gained.last() != Some(&vm)).then_some(vm));
    }
    if let Some(env) = cx.arg(0).table() {
        chain::assign(cx, env, cx.arg(1), cx.arg(2))?;
    }
    Ok(Returned::NOTHING)
}
