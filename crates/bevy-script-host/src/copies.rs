//! Copies each enemy's state from the host to its components.

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use script_host::Info;

use crate::transforms::Poses;
use crate::{
    Enemy, EnemyHealth, EnemyInfo, EnemyPhase, EnemySprite, EnemyState, EnemyVelocity, Host,
    ScriptSpace,
};

type Copies<'a> = (
    &'a mut EnemyState,
    &'a mut EnemyHealth,
    &'a mut EnemyVelocity,
    &'a mut EnemyInfo,
    &'a mut EnemySprite,
);

type Drawn<'a> = Option<(&'a mut Poses, &'a mut Transform)>;

pub(crate) fn copy_states(
    host: Res<Host>,
    space: Res<ScriptSpace>,
    mut enemies: Query<(Entity, &Enemy, Option<&EnemyPhase>, Copies, Drawn)>,
    mut commands: Commands,
) {
    for (
        entity,
        &Enemy(id),
        phase,
        (mut state, mut health, mut velocity, mut info, mut sprite),
        drawn,
    ) in &mut enemies
    {
        let Some((now, live)) = host.0.state(id).zip(host.0.info(id)) else { continue };
        if let Some((mut poses, transform)) = drawn
            && (now.position, now.rotation) != (state.0.position, state.0.rotation)
        {
            poses.show_state(&now, &space, transform);
        }
        state.set_if_neq(EnemyState(now));
        health.set_if_neq(EnemyHealth::of(&now));
        velocity.set_if_neq(EnemyVelocity(space.vector_to_bevy(now.velocity)));
        if changeable(live) != changeable(&info.0) {
            info.0.clone_from(live);
            sprite.set_if_neq(EnemySprite::of(live));
        }
        match live.phase.as_ref().and_then(|_| host.0.phase(id)) {
            Some(now)
                if phase.is_some_and(|it| {
                    (&*it.name, it.index, it.count) == (&*now.name, now.index, now.count)
                }) => {}
            Some(now) => _ = commands.entity(entity).try_insert(EnemyPhase::of(now)),
            None if phase.is_some() => _ = commands.entity(entity).try_remove::<EnemyPhase>(),
            None => {}
        }
    }
}

/// The fields that can change after a spawn. The others are JSON, which is slow to compare.
fn changeable(info: &Info) -> ([Option<&str>; 3], u64, bool) {
    ([&info.sprite, &info.animation, &info.phase].map(Option::as_deref), info.tag, info.boss_bar)
}
