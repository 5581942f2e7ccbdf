//! What the command's `check` needs of a host beyond its public methods. None of it is recorded.

use super::ScriptHost;
use crate::scripting::runtime::Runtime;
use crate::scripting::{callback, task};
use crate::{EntityId, Name};

impl ScriptHost {
    pub(crate) fn runtime(&mut self) -> &mut Runtime {
        &mut self.rt
    }

    /// The phases of an entity's script, in order.
    pub(crate) fn phase_names(&self, id: EntityId) -> Vec<Name> {
        task::phase_names(&self.rt, id)
    }

    /// Ends an entity's phase as a timeout would, or else as a jump `to` another would.
    pub(crate) fn skip_phase(&mut self, id: EntityId, to: Option<Name>) {
        let Ok(vm) = self.vm_of(id) else { return };
        self.rt.enter(vm, |cx| {
            task::skip_phase(cx.rt, id, to);
            if let Err(fault) = task::apply_phase_changes(cx, id) {
                callback::suspend_script(cx, id, fault);
            }
        });
    }
}
