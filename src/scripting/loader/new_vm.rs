//! Makes VMs.

use std::sync::{Arc, LazyLock};

use super::env;
use crate::scripting::bind::entity_table;
use crate::scripting::graph::Pristine;
use crate::scripting::runtime::{Config, Cx, Runtime};
use crate::scripting::{graph, lifecycle, stdlib};
use crate::types::limits::Limits;
use crate::vm::{Chunk, Raise, Stack, Template, Vm};
use crate::world::{Owner, VmId, derive_seed};
use crate::{Error, Fault, FaultKind, Name, Result};

/// The VM of a group, made if this is its first member.
pub(crate) fn group_vm(rt: &mut Runtime, group: &Name) -> Result<VmId> {
    if let Some(vm) = rt.vms.group(group) {
        return Ok(vm);
    }
    let seed = derive_seed(rt.world.owners.host_seed(), group.as_bytes());
    new_vm(rt, Some(group.clone()), seed)
}

pub(crate) fn new_vm(rt: &mut Runtime, group: Option<Name>, seed: u64) -> Result<VmId> {
    lifecycle::check_vm_limits(rt)?;
    let limits = &rt.config.limits;
    let lua = match (template()?, rt.config.vm_hooks.is_empty()) {
        (template, true) => template.instantiate(limits, group.is_some(), seed),
        (_, false) => Vm::for_game(limits, group.is_some(), seed),
    };
    let vm = rt.vms.insert(lua.map_err(setup_error)?, group, seed);
    let ready = rt.enter(vm, |cx| set_up(cx, seed).map_err(|raise| cx.fault_from(raise)));
    ready.map_err(|fault| setup_error(fault.into())).inspect_err(|_| rt.drop_vm(vm))?;
    Ok(vm)
}

fn template() -> Result<&'static Template<Runtime>> {
    static TEMPLATE: LazyLock<Result<Template<Runtime>>> = LazyLock::new(|| {
        let set_up = |stack: &mut Stack<'_>| {
            stdlib::install(stack)?;
            seal(stack).map(|()| make_common_tables(stack))
        };
        Template::new(set_up).map_err(setup_error)
    });
    TEMPLATE.as_ref().map_err(Error::clone)
}

/// What the selected VM held when it was new.
pub(crate) fn pristine(rt: &Runtime) -> Result<Arc<Pristine>> {
    static OF_TEMPLATE: LazyLock<Result<Arc<Pristine>>> = LazyLock::new(|| {
        let lua = template()?.instantiate(&Arc::default(), true, 0);
        lua.and_then(|lua| lua.use_once(Pristine::of)).map(Arc::new).map_err(setup_error)
    });
    rt.vm.pristine.clone().map_or_else(|| OF_TEMPLATE.clone(), Ok)
}

/// Reads and compiles a file, whether or not the host has done so before.
pub(crate) fn compile_alone(rt: &Runtime, path: &Name) -> Result<Chunk> {
    compile(&rt.config, path, &rt.config.files.lua(path)?)
}

/// Compiles a file apart from every running VM.
pub(super) fn compile(config: &Config, path: &Name, source: &[u8]) -> Result<Chunk> {
    let limits = Limits { instructions: config.limits.instructions, ..Limits::default() };
    let lua = template()?.instantiate(&limits.into(), true, 0).map_err(setup_error)?;
    Ok(lua
        .use_once(|stack| stack.compile(path, source, &|name| config.globals.contains_key(name)))?)
}

fn set_up(cx: &mut Cx<'_>, seed: u64) -> Result<(), Raise> {
    if !cx.rt.config.vm_hooks.is_empty() {
        stdlib::install(cx)?;
        run_vm_hooks(cx, seed)?;
        seal(cx)?;
        let pristine = cx.without_limits(|cx| cx.scope(|cx| Pristine::of(cx)))?;
        // The hooks usually do the same in every VM.
        let known = cx.rt.last_pristine.take().filter(|known| **known == pristine);
        cx.rt.last_pristine = Some(known.unwrap_or_else(|| pristine.into()));
        cx.rt.vm.pristine.clone_from(&cx.rt.last_pristine);
        cx.rt.vm.first_script_serial = Some(cx.next_serial());
    }
    graph::claims::claim_globals(cx);
    Ok(())
}

/// This comes after the game's hooks, whose weak tables stay weak, and which can look for a global
/// without running our code.
fn seal(stack: &Stack<'_>) -> Result<(), Raise> {
    stack.disable_weak_tables().map(|()| env::offer_our_globals(stack))
}

/// Makes in the template what every VM would otherwise make as its first file loads.
fn make_common_tables(stack: &Stack<'_>) {
    const USUAL_REFS: usize = 5;
    env::shared_metatable(stack);
    entity_table::backing_metatable(stack);
    graph::claims::Claims::of(stack);
    let refs = [(); USUAL_REFS].map(|()| stack.create_ref(true));
    refs.into_iter().for_each(|handle| stack.release(handle));
}

/// Runs the game's `on_new_vm` hooks, with a random stream that no script shares.
fn run_vm_hooks(cx: &mut Cx<'_>, seed: u64) -> Result<(), Raise> {
    let (config, seed) = (Arc::clone(&cx.rt.config), derive_seed(seed, b"on_new_vm"));
    let owners = &mut cx.rt.world.owners;
    owners.open(Owner::File(seed), seed);
    let caller = std::mem::replace(&mut owners.current, Owner::File(seed));
    let result = cx.without_limits(|cx| {
        cx.with_games_lua(|lua| config.vm_hooks.iter().try_for_each(|hook| hook(lua)))
    });
    cx.rt.world.owners.current = caller;
    cx.rt.world.owners.close(Owner::File(seed));
    Ok(result?)
}

fn setup_error(cause: Raise) -> Error {
    let cause = match cause {
        Raise::Message(message) => message,
        Raise::Fault(fault) | Raise::Thrown(fault) => fault.message,
        Raise::Killed => "it met a limit".into(),
    };
    Fault::new(FaultKind::Load, format!("cannot set up a new VM: {cause}")).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn new_vms_are_copies_of_the_template() {
        assert!(super::template().unwrap().is_copied());
    }
}
