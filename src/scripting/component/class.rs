//! Classes.

use crate::scripting::bind::declare;
use crate::scripting::runtime::{Cx, native};
use crate::scripting::stdlib;
use crate::scripting::stdlib::visible_metatable;
use crate::vm::{Key, Native, Outcome, Raise, Table, Value, Values};

/// How far `mixin` follows a chain of bases, which may be a cycle.
const MAX_BASES: usize = 32;

/// Maps each plain table that serves as a class to the metatable of its instances.
pub(crate) static STAND_INS: Key = Key("class stand-ins");
pub(super) const CONSTRUCT: Native = native!(construct);

declare! {
    pub(crate) static CLASS;

    /// A new class, which inherits from `base`. Calling it makes an instance and runs `__init(...)`.
    fn class(cx, base: Option<Table>) -> "table" {
        let (class, metatable) = (cx.new_table(), cx.new_table());
        if let Some(base) = base {
            // Lua does not look for a metamethod along `__index`.
            inherit(cx, base, class, |key| key.starts_with(b"__") && key != b"__init")?;
        }
        cx.set(class, "__index", class);
        cx.set(metatable, "__index", base);
        cx.set(metatable, "__call", CONSTRUCT);
        cx.set_metatable(class, Some(metatable));
        cx.give(class)
    }
}

declare! {
    pub(super) static MIXIN;

    /// Copies into `class` each field of `source` and its bases that it does not have itself, and
    /// gives `class`.
    fn mixin(cx, class: Table, source: Table) -> "table" {
        let mut next = Some(source);
        for _ in 0..MAX_BASES {
            let Some(source) = next else { break };
            inherit(cx, source, class, |key| key != b"__index")?;
            next = visible_metatable(cx, source.into()).and_then(|metatable| cx.get(metatable, "__index").table());
        }
        cx.give(class)
    }
}

fn inherit(
    cx: &mut Cx<'_>,
    from: Table,
    to: Table,
    wanted: fn(&[u8]) -> bool,
) -> Result<(), Raise> {
    let (mut entries, mut count) = (cx.entries(from), 0);
    while let Some((key, value)) = entries.next(cx) {
        count += 1;
        if cx.bytes(key).is_some_and(wanted) && cx.get(to, key).is_nil() {
            cx.set(to, key, value);
        }
    }
    // Charged after the loop: a kill midway would leave a result that depends on Lua's hash order.
    cx.charge(count)
}

fn construct(cx: &mut Cx<'_>) -> Outcome {
    let (class, args) = (cx.arg(0).table().ok_or("only a class can be called")?, cx.args().skip(1));
    let object = new_of_class(cx, class)?;
    call_method(cx, object, "__init", args)?;
    cx.give(object)
}

/// An empty instance of a class, which may also be a plain table of methods.
pub(crate) fn new_of_class(cx: &mut Cx<'_>, class: Table) -> Result<Table, Raise> {
    let object = cx.new_table();
    set_class(cx, object, class)?;
    Ok(object)
}

pub(crate) fn set_class(cx: &mut Cx<'_>, object: Table, class: Table) -> Result<(), Raise> {
    if !cx.get(class, "__index").is_nil() {
        return stdlib::adopt_metatable(cx, object, Some(class));
    }
    let stand_ins = cx.weak_table(&STAND_INS, "k");
    let metatable = cx.get(stand_ins, class).table().unwrap_or_else(|| {
        let metatable = cx.new_table();
        cx.set(metatable, "__index", class);
        cx.set(stand_ins, class, metatable);
        metatable
    });
    cx.set_metatable(object, Some(metatable));
    Ok(())
}

/// `object:name(args)`, if it has such a method. Gives the first result.
pub(crate) fn call_method(
    cx: &mut Cx<'_>,
    object: Table,
    name: &str,
    args: impl Values,
) -> Result<Value, Raise> {
    match cx.index(object, name)? {
        missing @ Value::Nil => Ok(missing),
        method => cx.eval(method, (object, args)),
    }
}
