//! Makes VMs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::env;
use crate::runtime::Runtime;
use crate::vm::{Vm, panic_message};
use crate::world::derive_seed;
use crate::{Error, Fault, FaultKind, Name, Result, sandbox};

impl Runtime {
    /// The VM of a group, made if this is its first member.
    pub fn group_realm(&mut self, group: &Name) -> Result<usize> {
        if let Some(realm) = self.realms.group(group) {
            return Ok(realm);
        }
        let seed = derive_seed(self.world.accounts.host_seed(), group.as_bytes());
        self.new_realm(Some(group.clone()), seed)
    }

    pub fn new_realm(&mut self, group: Option<Name>, seed: u64) -> Result<usize> {
        self.check_room_for_vm()?;
        let config = Arc::clone(&self.config);
        let vm = Vm::new(&config.limits, group.is_some(), !config.vm_hooks.is_empty(), seed);
        let realm = self.realms.insert(vm.map_err(setup_error)?, group, seed);
        let guarded =
            self.enter(realm, |cx| sandbox::install(cx).map_err(|raise| cx.fault_from(raise)));
        guarded.inspect_err(|_| self.drop_realm(realm))?;
        if let Some(lua) = self.realms.for_game(realm) {
            let extend = || config.vm_hooks.iter().try_for_each(|hook| hook(lua));
            let extended = catch_unwind(AssertUnwindSafe(extend))
                .map_err(|payload| setup_error(panic_message(&*payload)))
                .and_then(|result| result.map_err(setup_error));
            extended.inspect_err(|_| self.drop_realm(realm))?;
        }
        // Last, so that the game's hook can look for a global without running our code.
        self.enter(realm, |cx| env::offer_our_globals(cx));
        Ok(realm)
    }
}

fn setup_error(cause: impl std::fmt::Display) -> Error {
    Fault::new(FaultKind::Load, format!("cannot set up a new VM: {cause}")).into()
}
