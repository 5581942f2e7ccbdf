//! Makes VMs.

use std::sync::Arc;

use super::env;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{graph, lifecycle, stdlib};
use crate::vm::{Raise, Vm};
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
    let config = Arc::clone(&rt.config);
    let vm = Vm::new(&config.limits, group.is_some(), !config.vm_hooks.is_empty(), seed);
    let vm = rt.vms.insert(vm.map_err(setup_error)?, group, seed);
    let ready = rt.enter(vm, |cx| set_up(cx, seed).map_err(|raise| cx.fault_from(raise)));
    ready.map_err(|fault| setup_error(fault.message)).inspect_err(|_| rt.drop_vm(vm))?;
    Ok(vm)
}

fn set_up(cx: &mut Cx<'_>, seed: u64) -> Result<(), Raise> {
    stdlib::install(cx)?;
    if !cx.rt.config.vm_hooks.is_empty() {
        run_vm_hooks(cx, seed)?;
    }
    // After the hooks, whose weak tables stay weak, and which can look for a global without
    // running our code.
    cx.disable_weak_tables()?;
    graph::claims::claim_globals(cx);
    env::offer_our_globals(cx);
    Ok(())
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

fn setup_error(cause: impl std::fmt::Display) -> Error {
    Fault::new(FaultKind::Load, format!("cannot set up a new VM: {cause}")).into()
}
