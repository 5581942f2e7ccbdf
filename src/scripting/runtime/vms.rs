//! The host's VMs, and the state that it keeps beside each.

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::Runtime;
use crate::scripting::bind::ScriptedEntity;
use crate::scripting::component;
use crate::scripting::component::{Components, Subscriptions};
use crate::scripting::graph::Pristine;
use crate::scripting::loader::LoadedFiles;
use crate::scripting::task::Tasks;
use crate::vm::{HostUsage, TickUsage, Vm, VmCheckpoint, prefetch};
use crate::world::VmId;
use crate::{EntityId, Name, StageId};

/// All that the host knows about one VM, outside Lua's own heap.
#[derive(Clone, Default)]
pub(crate) struct VmState {
    /// None for an entity's own VM.
    pub group: Option<Name>,
    pub seed: u64,
    /// The stage that it belongs to.
    pub stage: Option<StageId>,
    /// Whether the reload that is under way has changed that stage's code.
    pub is_stage_outdated: bool,
    /// Objects with a lower serial number than this are the work of the game's `on_new_vm` hooks.
    pub first_script_serial: Option<u64>,
    /// What those hooks left in it.
    pub pristine: Option<Arc<Pristine>>,
    pub files: LoadedFiles,
    pub entities: Slab<ScriptedEntity>,
    pub tasks: Tasks,
    pub subscriptions: Subscriptions,
    pub components: Components,
    /// Keeps an entity's own VM alive while a load has yet to restore the entity.
    pub awaits_entity: bool,
    /// The size of its heap when it last ran.
    pub memory: usize,
}

struct VmEntry {
    /// Taken out while it runs.
    lua: Option<Box<Vm<Runtime>>>,
    /// For the selected VM, a blank that stands in for [`Runtime::vm`].
    state: Box<VmState>,
    /// Whether it is as its entry in [`Vms::saved`] has it.
    is_saved: bool,
}

struct SavedVm {
    lua: VmCheckpoint<Runtime>,
    state: VmState,
}

#[derive(Default)]
pub(crate) struct Vms {
    entries: Vec<Option<VmEntry>>,
    /// Each VM as the last checkpoint or rollback had it. This hands out their ids too.
    saved: Slab<Option<Arc<SavedVm>>>,
    groups: FxHashMap<Name, VmId>,
    selected: Option<VmId>,
    /// How many new VMs the pending spawns will need.
    pub promised: usize,
    pub usage: HostUsage,
}

impl Vms {
    pub fn len(&self) -> usize {
        self.saved.len()
    }

    pub fn group(&self, name: &str) -> Option<VmId> {
        self.groups.get(name).copied()
    }

    /// The Lua memory of all of them.
    pub fn memory(&self) -> usize {
        self.usage.memory
    }

    /// Starts to fetch the memory of the VMs that are likely to run after this one. Each step of it
    /// follows pointers that the step before has fetched.
    #[inline(never)]
    pub fn prefetch_after(&self, VmId(id): VmId) {
        let ahead = |count: usize| self.entries.get(id as usize + count)?.as_ref();
        if let Some(VmEntry { lua: Some(lua), state, .. }) = ahead(2) {
            prefetch(&raw const **lua, 1);
            prefetch(&raw const **state, size_of::<VmState>());
        }
        if let Some(VmEntry { lua: Some(lua), state, .. }) = ahead(1) {
            lua.prefetch();
            prefetch(state.files.as_ptr(), 128);
            state.entities.get(0).inspect(|&entity| prefetch(entity, 128));
        }
    }

    #[inline(always)]
    fn entry(&mut self, id: VmId) -> &mut VmEntry {
        self.entries[id.0 as usize].as_mut().expect("the VM exists")
    }

    pub fn insert(&mut self, lua: Vm<Runtime>, group: Option<Name>, seed: u64) -> VmId {
        let id = VmId(self.saved.insert(None) as u32);
        self.groups.extend(group.clone().map(|name| (name, id)));
        let state = Box::new(VmState {
            group,
            seed,
            entities: Slab::with_capacity(1),
            ..VmState::default()
        });
        self.entries.resize_with(self.entries.len().max(id.0 as usize + 1), || None);
        self.entries[id.0 as usize] =
            Some(VmEntry { lua: Some(lua.into()), state, is_saved: false });
        id
    }
}

/// All of a host's VMs, as they were.
pub(crate) struct VmsCheckpoint {
    saved: Slab<Option<Arc<SavedVm>>>,
    groups: FxHashMap<Name, VmId>,
    promised: usize,
    usage: HostUsage,
}

/// For both of these, no VM is selected.
impl Vms {
    /// Copies the VMs that have run since the last checkpoint. None if mlua owns one.
    pub fn checkpoint(&mut self) -> Option<VmsCheckpoint> {
        for (index, saved) in &mut self.saved {
            let entry = self.entries[index].as_mut()?;
            if !entry.is_saved {
                let (lua, state) = (entry.lua.as_mut()?.checkpoint()?, (*entry.state).clone());
                (*saved, entry.is_saved) = (Some(Arc::new(SavedVm { lua, state })), true);
            }
        }
        let Self { saved, groups, promised, usage, .. } = self;
        Some(VmsCheckpoint {
            saved: saved.clone(),
            groups: groups.clone(),
            promised: *promised,
            usage: *usage,
        })
    }

    /// A VM keeps one id in every checkpoint that has it.
    pub fn rollback(&mut self, to: &VmsCheckpoint) {
        self.entries.resize_with(self.entries.len().max(to.saved.capacity()), || None);
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let Some(Some(wanted)) = to.saved.get(index) else {
                *entry = None;
                continue;
            };
            let is_wanted =
                matches!(self.saved.get(index), Some(Some(saved)) if Arc::ptr_eq(saved, wanted));
            let entry = entry.get_or_insert_with(|| VmEntry {
                lua: None,
                state: Box::default(),
                is_saved: false,
            });
            if !(entry.is_saved && is_wanted) {
                entry.lua = Some(wanted.lua.restore(entry.lua.take()));
                (*entry.state, entry.is_saved) = (wanted.state.clone(), true);
            }
        }
        self.saved.clone_from(&to.saved);
        self.groups.clone_from(&to.groups);
        (self.promised, self.usage) = (to.promised, to.usage);
    }
}

impl Runtime {
    /// The VM that is running, or that ran last.
    pub fn vm_id(&self) -> VmId {
        self.vms.selected.expect("a VM is selected")
    }

    pub fn vm_state(&self, id: VmId) -> Option<&VmState> {
        match self.vms.selected == Some(id) {
            true => Some(&self.vm),
            false => self.vms.entries.get(id.0 as usize)?.as_ref().map(|entry| &*entry.state),
        }
    }

    pub fn vm_states(&self) -> impl Iterator<Item = (VmId, &VmState)> {
        let ids = self.vms.saved.iter().map(|(index, _)| VmId(index as u32));
        ids.filter_map(|id| Some((id, self.vm_state(id)?)))
    }

    /// The state of the VM that an entity lives in.
    pub fn vm_of(&self, id: EntityId) -> Option<&VmState> {
        self.vm_state(self.world.entities.get(id)?.place?.0)
    }

    pub fn scripted(&self, id: EntityId) -> Option<&ScriptedEntity> {
        let (vm, slot) = self.world.entities.get(id)?.place?;
        self.vm_state(vm)?.entities.get(slot as usize)
    }

    /// The slot of an entity that lives in the selected VM.
    pub fn local_slot(&self, id: EntityId) -> Option<usize> {
        let (vm, slot) = self.world.entities.get(id)?.place?;
        (self.vms.selected == Some(vm)).then_some(slot as usize)
    }

    /// Makes [`Runtime::vm`] the state of this VM, and gives the one that was selected before.
    #[inline]
    pub fn select(&mut self, id: Option<VmId>) -> Option<VmId> {
        let before = mem::replace(&mut self.vms.selected, id);
        if before != id {
            for id in [before, id].into_iter().flatten() {
                let entry = self.vms.entry(id);
                entry.is_saved = false;
                mem::swap(&mut self.vm, &mut entry.state);
            }
        }
        before
    }

    /// Runs `body` inside a VM, which stays selected. Code inside a VM never enters another.
    #[inline]
    pub fn enter<R>(&mut self, id: VmId, body: impl FnOnce(&mut super::Cx<'_>) -> R) -> R {
        let vms = &mut self.vms;
        if let Some(before) = vms.selected.replace(id) {
            mem::swap(&mut self.vm, &mut vms.entry(before).state);
        }
        let entry = vms.entry(id);
        entry.is_saved = false;
        mem::swap(&mut self.vm, &mut entry.state);
        let mut lua = entry.lua.take().expect("a VM is entered once at a time");
        let others = HostUsage { memory: vms.usage.memory - self.vm.memory, ..vms.usage };
        let (result, tick, memory) = lua.enter(
            self,
            others,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |cx| {
                let result = body(cx);
                if !cx.rt.hooks.undestroyed.is_empty() {
                    component::finish_destroying(cx);
                }
                result
            },
        );
        let (vms, state) = (&mut self.vms, &mut self.vm);
        vms.entry(id).lua = Some(lua);
        (vms.usage.tick, vms.usage.memory, state.memory) = (tick, others.memory + memory, memory);
        // An entity's own VM ends with it.
        let is_unused = state.entities.is_empty() && !state.awaits_entity && state.stage.is_none();
        if is_unused && state.group.is_none() && !state.files.is_empty() {
            self.drop_vm(id);
        }
        result
    }

    /// Renews everything that is limited for each tick: instructions, time, outputs and payload.
    pub fn renew_budgets(&mut self) {
        self.vms.usage.tick = TickUsage::default();
        self.vms.usage.period += 1;
        self.world.bullets.renew_budget();
    }

    pub fn drop_vm(&mut self, id: VmId) {
        self.select(None);
        let Some(VmEntry { state, .. }) =
            self.vms.entries.get_mut(id.0 as usize).and_then(Option::take)
        else {
            return;
        };
        self.vms.saved.remove(id.0 as usize);
        self.dispatcher.forget(&state.subscriptions);
        self.vms.usage.memory -= state.memory;
        state.group.as_ref().map(|name| self.vms.groups.remove(name));
        state.files.iter().for_each(|file| self.world.owners.close(file.owner));
    }
}
