//! `game:wait_for_clear`.

use super::table::Wait;
use super::waits;
use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::{declare, entity_of, handle, mismatch, quota, typed_param};
use crate::scripting::runtime::Cx;
use crate::vm::{Raise, Value};
use crate::world::World;
use crate::{EntityId, FrameId};

typed_param!(Enemies(Value): "Frame|Entity|EntityHandle|(Frame|Entity|EntityHandle)[]");

declare! {
    pub(crate) static METHODS;

    /// Pauses the task until some enemies are gone: one, all that a frame or formation spawns, or a list of
    /// those. Gives false if `timeout` seconds pass first.
    @step
    fn wait_for_clear(cx, enemies: Enemies, timeout: Option<f64>) -> "boolean cleared" {
        let deadline = waits::task_time(cx)? + timeout.map_or(f64::INFINITY, |seconds| seconds.max(0.0));
        let mut clear = Clear { entities: Vec::new(), frames: Vec::new(), deadline };
        clear.read(cx, enemies.0).map_err(|raise| name_parameter(raise, "enemies"))?;
        if clear.is_over(&cx.rt.world) {
            return waits::return_unless_cancelled(cx, true);
        }
        quota::spend(cx, 0, size_of::<u64>() * (clear.entities.len() + clear.frames.len()))?;
        waits::pause_for_ticks(cx, |_| Wait::Clear(clear.into()))
    }
}

/// A `wait_for_clear` under way.
#[derive(Clone)]
pub(crate) struct Clear {
    pub entities: Vec<EntityId>,
    pub frames: Vec<FrameId>,
    pub deadline: f64,
}

impl Clear {
    fn read(&mut self, cx: &mut Cx<'_>, enemies: Value) -> Result<(), Raise> {
        if self.add(cx, enemies) {
            return Ok(());
        }
        let Value::Table(list) = enemies else {
            let hint = if enemies.is_nil() {
                "; `spawn_enemy` gives nil for a kind that has no definition"
            } else {
                ""
            };
            return Err(format!(
                "must be an entity, a frame or a list, got {}{hint}",
                cx.describe(enemies)
            )
            .into());
        };
        // A list may have holes, where `spawn_enemy` gave nil.
        let keys = crate::scripting::stdlib::sorted_keys(cx, list)?;
        (1..=cx.len(keys)).try_for_each(|place| {
            cx.scope(|cx| {
                let item = cx.get(list, cx.get(keys, place));
                if self.add(cx, item) {
                    Ok(())
                } else {
                    Err(mismatch(cx, "a list of entities and frames", item))
                }
            })
        })
    }

    fn add(&mut self, cx: &Cx<'_>, value: Value) -> bool {
        let entity = entity_of(cx, value);
        let frame = handle::frame_id(cx, value).filter(|_| entity.is_none());
        self.entities.extend(entity);
        self.frames.extend(frame);
        entity.is_some() || frame.is_some()
    }

    /// Whether all are gone. It looks no further than the first that is not.
    pub(super) fn is_over(&mut self, world: &World) -> bool {
        while self.entities.pop_if(|id| world.entities.slot(*id).is_none()).is_some() {}
        while self.frames.pop_if(|id| !world.schedule.frames.contains_key(id)).is_some() {}
        self.entities.is_empty() && self.frames.is_empty()
    }
}
