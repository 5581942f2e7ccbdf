//! Keeps each enemy's `Transform` in step with the host, in both directions.

use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec2};
use bevy_reflect::Reflect;
use bevy_reflect::std_traits::ReflectDefault;
use bevy_time::{Fixed, Time};
use bevy_transform::components::Transform;
use script_host::State;

use crate::{Enemy, EnemyState, Host, ScriptMessage, ScriptSpace};

/// Lets the game move an enemy or a player by its `Transform`.
///
/// A change to an enemy's translation or rotation goes to the host, where it would otherwise be overwritten.
/// A [`ScriptPlayer`](crate::ScriptPlayer) takes its position from its translation.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Clone, Debug, Default)]
pub struct WriteBack;

/// The part of a `Transform` that the plugin sets. Its z and its scale are the game's.
#[derive(Clone, Copy, PartialEq)]
struct Pose {
    position: Vec2,
    rotation: Quat,
}

impl Pose {
    fn of_state(state: &State, space: &ScriptSpace) -> Self {
        Self {
            position: space.point_to_bevy(state.position),
            rotation: space.rotation_to_bevy(state.rotation),
        }
    }

    fn of_transform(transform: &Transform) -> Self {
        Self { position: transform.translation.truncate(), rotation: transform.rotation }
    }

    /// This pose, with the change that the game has made to the one that was `shown`, which may have been
    /// interpolated. A teleport and a new rotation are taken as they are.
    fn changed_like(self, shown: Self, now: Self, space: &ScriptSpace) -> Self {
        let is_nudge = shown.position.distance(now.position) <= space.max_step * space.scale;
        let position = match now.position == shown.position {
            true => self.position,
            false if is_nudge => now.position + (self.position - shown.position),
            false => now.position,
        };
        Self {
            position,
            rotation: if now.rotation == shown.rotation { self.rotation } else { now.rotation },
        }
    }

    fn applied_to(self, transform: Transform) -> Transform {
        let translation = self.position.extend(transform.translation.z);
        Transform { translation, rotation: self.rotation, ..transform }
    }
}

#[derive(Component)]
pub(crate) struct Poses {
    /// As the latest fixed step began.
    previous: Pose,
    /// What the plugin last put in the `Transform`. Any difference from it is the game's doing.
    shown: Pose,
}

impl Poses {
    pub fn show_state(&mut self, state: &State, space: &ScriptSpace, transform: Mut<Transform>) {
        self.show(Pose::of_state(state, space), transform);
    }

    fn show(&mut self, pose: Pose, mut transform: Mut<Transform>) {
        self.shown = pose;
        transform.set_if_neq(pose.applied_to(*transform));
    }
}

/// Whether the host has ticked in the latest fixed step. A game may pause it with a run condition.
#[derive(Resource, Default)]
pub(crate) struct HasTicked(pub bool);

/// The components that put an enemy which has just arrived at its place, with no way there to draw.
pub(crate) fn start(
    old: Option<&Transform>,
    state: &State,
    space: &ScriptSpace,
) -> (Transform, Poses) {
    let pose = Pose::of_state(state, space);
    (pose.applied_to(old.copied().unwrap_or_default()), Poses { previous: pose, shown: pose })
}

pub(crate) fn begin_step(
    mut has_ticked: ResMut<HasTicked>,
    space: Res<ScriptSpace>,
    mut enemies: Query<(&EnemyState, &mut Poses)>,
) {
    has_ticked.0 = false;
    for (state, mut poses) in &mut enemies {
        poses.previous = Pose::of_state(&state.0, &space);
    }
}

/// Shows where each enemy really is, for the game's fixed systems.
pub(crate) fn show_exact(
    space: Res<ScriptSpace>,
    mut enemies: Query<(&EnemyState, &mut Poses, &mut Transform)>,
) {
    for (state, mut poses, transform) in &mut enemies {
        poses.show_state(&state.0, &space, transform);
    }
}

/// Shows each enemy on its way between its last two ticks, for drawing.
pub(crate) fn show_interpolated(
    space: Res<ScriptSpace>,
    time: Option<Res<Time<Fixed>>>,
    mut enemies: Query<(&EnemyState, &mut Poses, &mut Transform)>,
) {
    let Some(share) = time.filter(|_| space.interpolate).map(|time| time.overstep_fraction())
    else {
        return;
    };
    for (state, mut poses, transform) in &mut enemies {
        let (from, to) = (poses.previous, Pose::of_state(&state.0, &space));
        if from.position.distance(to.position) <= space.max_step * space.scale && from != to {
            let position = from.position.lerp(to.position, share);
            poses.show(
                Pose { position, rotation: from.rotation.slerp(to.rotation, share) },
                transform,
            );
        }
    }
}

type Body<'a> = (Entity, &'a Enemy, &'a EnemyState, &'a mut Poses, &'a Transform);

pub(crate) fn write_back(
    mut host: ResMut<Host>,
    space: Res<ScriptSpace>,
    mut enemies: Query<Body, With<WriteBack>>,
    mut messages: MessageWriter<ScriptMessage>,
) {
    let mut moved = Vec::new();
    for (entity, &Enemy(id), state, mut poses, transform) in &mut enemies {
        let (exact, now) = (Pose::of_state(&state.0, &space), Pose::of_transform(transform));
        if now != poses.shown {
            moved.push((id, entity, exact, exact.changed_like(poses.shown, now, &space)));
            poses.shown = now;
        }
    }
    // A recording must not depend on the order of a Bevy query.
    moved.sort_unstable_by_key(|&(id, ..)| id);
    for (id, entity, before, now) in moved {
        let mut result = Ok(());
        if now.position != before.position {
            result = host.0.set_position(id, space.point_to_script(now.position));
        }
        if now.rotation != before.rotation {
            result = result.and(host.0.set_rotation(id, space.rotation_to_script(now.rotation)));
        }
        messages.write_batch(result.err().map(|error| ScriptMessage::failure(Some(entity), error)));
    }
}
