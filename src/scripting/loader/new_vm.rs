//! Makes VMs.

use std::sync::Arc;

use super::env;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::vm::{Raise, Vm};
use crate::world::{Owner, VmId, derive_seed};
use crate::{Error, Fault, FaultKind, Name, Result, scripting::graph, scripting::stdlib};

impl Runtime {
    /// The VM of a group, made if this is its first member.
    pub fn group_realm(&mut self, group: &Name) -> Result<VmId> {
        if let Some(realm) = self.realms.group(group) {
            return Ok(realm);
        }
        let seed = derive_seed(self.world.accounts.host_seed(), group.as_bytes());
        self.new_realm(Some(group.clone()), seed)
    }

    pub fn new_realm(&mut self, group: Option<Name>, seed: u64) -> Result<VmId> {
        self.check_room_for_vm()?;
        let config = Arc::clone(&self.config);
        let vm = Vm::new(&config.limits, group.is_some(), !config.vm_hooks.is_empty(), seed);
        let realm = self.realms.insert(vm.map_err(setup_error)?, group, seed);
        let ready = self.enter(realm, |cx| cx.set_up(seed).map_err(|raise| cx.fault_from(raise)));
        ready
            .map_err(|fault| setup_error(fault.message))
            .inspect_err(|_| self.drop_realm(realm))?;
        Ok(realm)
    }
}

impl Cx<'_> {
    fn set_up(&mut self, seed: u64) -> Result<(), Raise> {
        stdlib::install(self)?;
        if !self.rt.config.vm_hooks.is_empty() {
            self.run_vm_hooks(seed)?;
        }
        // After the hooks, whose weak tables stay weak, and which can look for a global without
        // running our code.
        self.disable_weak_tables()?;
        graph::claims::claim_globals(self);
        env::offer_our_globals(self);
        Ok(())
    }

    /// Runs the game's `on_new_vm` hooks, with a random stream that no script shares.
    fn run_vm_hooks(&mut self, seed: u64) -> Result<(), Raise> {
        let (config, seed) = (Arc::clone(&self.rt.config), derive_seed(seed, b"on_new_vm"));
        let accounts = &mut self.rt.world.accounts;
        accounts.open(Owner::File(seed), seed);
        let caller = std::mem::replace(&mut accounts.current, Owner::File(seed));
        let result = self.housekeeping(|cx| {
            cx.lend_to_game(|lua| config.vm_hooks.iter().try_for_each(|hook| hook(lua)))
        });
        self.rt.world.accounts.current = caller;
        self.rt.world.accounts.close(Owner::File(seed));
        Ok(result?)
    }
}

fn setup_error(cause: impl std::fmt::Display) -> Error {
    Fault::new(FaultKind::Load, format!("cannot set up a new VM: {cause}")).into()
}
