//! Checkpoints: each VM's bytes, and a clone of all else that a tick can change.

use std::sync::Arc;

use crate::Name;
use crate::content::assets::Spellings;
use crate::content::mods::Mods;
use crate::scripting::component::{Dispatcher, Hooks};
use crate::scripting::lifecycle::UpdateOrder;
use crate::scripting::runtime::{Runtime, VmsCheckpoint};
use crate::world::World;

pub(crate) struct RuntimeCheckpoint {
    world: World,
    vms: VmsCheckpoint,
    update_order: UpdateOrder,
    dispatcher: Dispatcher,
    hooks: Hooks,
    mods: Arc<Mods>,
    is_restored: bool,
    failed_in: Option<Name>,
    spellings: Spellings,
}

impl RuntimeCheckpoint {
    /// None if mlua owns one of the VMs.
    pub fn of(rt: &mut Runtime) -> Option<Self> {
        rt.select(None);
        // Every field is named, so that a new one cannot be forgotten. Those that are left out never
        // change, or are caches and measurements that no script can sense.
        let Runtime {
            world,
            vms,
            update_order,
            dispatcher,
            hooks,
            mods,
            is_restored,
            failed_in,
            spellings,
            config: _,
            vm: _,
            names: _,
            profile: _,
            kinds: _,
            chunks: _,
            broken: _,
            last_pristine: _,
            warnings: _,
            undefined_kinds: _,
            catch_up: _,
        } = rt;
        Some(Self {
            vms: vms.checkpoint()?,
            world: world.clone(),
            update_order: update_order.clone(),
            dispatcher: dispatcher.clone(),
            hooks: hooks.clone(),
            mods: Arc::clone(mods),
            is_restored: *is_restored,
            failed_in: failed_in.clone(),
            spellings: spellings.clone(),
        })
    }

    pub fn ticks(&self) -> u64 {
        self.world.clock.ticks
    }

    pub fn restore(&self, rt: &mut Runtime) {
        let Self {
            world,
            vms,
            update_order,
            dispatcher,
            hooks,
            mods,
            is_restored,
            failed_in,
            spellings,
        } = self;
        rt.select(None);
        rt.vms.rollback(vms);
        (rt.world, rt.update_order) = (world.clone(), update_order.clone());
        (rt.dispatcher, rt.hooks) = (dispatcher.clone(), hooks.clone());
        (rt.mods, rt.is_restored, rt.failed_in) =
            (Arc::clone(mods), *is_restored, failed_in.clone());
        rt.spellings = spellings.clone();
    }
}
