//! Starting level frames and formations from a script.

use glam::Vec2;

use super::entities::{SPAWN_COST, count_parts};
use crate::content::assets::{Cursor, clean_path};
use crate::content::level::{Definition, Formation};
use crate::scripting::bind::{Payload, declare, handle, quota, typed_param};
use crate::scripting::lifecycle;
use crate::scripting::runtime::{Cx, Resolved, kinds};
use crate::types::limits::exceeded;
use crate::vm::{Raise, fail};
use crate::{FaultKind, Name, Spawn};

typed_param!(FormationOptions(Payload): "Formation");

declare! {
    pub(super) static METHODS;

    /// Starts to play a level file, with `x` and `y` added to its positions. Without them, it plays where
    /// the bounds have scrolled to.
    @step
    fn start_frame(cx, path: &str, x: Option<f32>, y: Option<f32>) -> "Frame" {
        let frame = kinds::frame(cx.rt, &clean_path(path)?)?;
        cx.charge(SPAWN_COST * frame.len() as u64)?;
        let mut spawns = 0;
        for entry in frame.entries() {
            // One that cannot be resolved gives its fault as the frame starts.
            let resolved = kinds::resolve(cx.rt, entry.definition.clone());
            let Ok(Resolved::Ours(entry) | Resolved::Games(entry)) = resolved else { continue };
            let parts = count_parts(cx, &entry)?.unwrap_or(0);
            spawns += entry.formation.map_or(1, |formation| formation.count as usize) * (1 + parts);
        }
        admit(cx, spawns, 0)?;
        let scroll = cx.rt.world.scroll();
        let id = lifecycle::start_frame(cx.rt, &frame, Vec2::new(x.unwrap_or(scroll.x), y.unwrap_or(scroll.y)));
        cx.give(handle::frame(cx, id))
    }

    /// Spawns enemies of a kind in a formation around a point, from the next tick on. `formation` has the keys
    /// of a level's.
    @step
    fn spawn_formation(cx, r#type: Name, x: f32, y: f32, formation: FormationOptions, params: Payload) -> "Frame" {
        if !(params.json.is_null() || params.json.is_object()) {
            fail!("`params` must be a table of named values, got {}", params.json);
        }
        let formation = Formation::read(Cursor::bare("`formation`", &formation.0.json))?;
        let Spawn(request) = Spawn::kind(r#type).at([x, y]).params(params.json);
        let request = Definition { formation: Some(formation), spawn_time: Some(0.0), ..request };
        let resolved = kinds::resolve(cx.rt, request)?;
        if let Resolved::Games(entry) = &resolved {
            kinds::note_undefined(cx, entry);
        }
        let (Resolved::Ours(entry) | Resolved::Games(entry)) = resolved;
        entry.validate(&cx.rt.config.limits)?;
        let parts = count_parts(cx, &entry)??;
        admit(cx, formation.count as usize * (1 + parts), params.weight)?;
        let id = cx.rt.world.schedule.start();
        lifecycle::schedule_entry(cx.rt, id, entry)?;
        cx.give(handle::frame(cx, id))
    }
}

/// Charges for a frame of so many spawns, each with params of this weight, unless too many wait already.
fn admit(cx: &mut Cx<'_>, spawns: usize, weight: usize) -> Result<(), Raise> {
    quota::spend(cx, 1, weight)?;
    cx.charge(SPAWN_COST * (1 + spawns as u64))?;
    cx.check_time()?;
    let (limits, world) = (&cx.rt.config.limits, &cx.rt.world);
    let waiting = world.schedule.spawns.len().max(world.schedule.frames.len()) + spawns;
    let refusal = if waiting > limits.entities {
        exceeded(limits.entities, "frames and their spawns", "max_entities")
    } else if weight.saturating_mul(waiting + world.entities.len().min(spawns))
        > quota::max_payload_held(limits)
    {
        exceeded(
            quota::max_payload_held(limits),
            "bytes of params for waiting spawns",
            "max_total_memory",
        )
    } else {
        return Ok(());
    };
    Err(cx.kill(FaultKind::Quota, refusal))
}
