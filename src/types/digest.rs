//! A running hash that is the same on every platform. Recordings hold its results, so what it makes
//! of a value must never change.

use glam::Vec2;

use super::entity::{EntityId, Info, State};
use super::event::{Action, Event};
use super::name::Name;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Digest(pub u64);

pub(crate) trait Digestible {
    fn add_to(&self, digest: Digest) -> Digest;
}

impl Digest {
    pub fn of(value: impl Digestible) -> u64 {
        Self::default().with(value).0
    }

    #[inline(always)]
    #[must_use]
    pub fn with(self, value: impl Digestible) -> Self {
        value.add_to(self)
    }

    /// Adds values whose order means nothing, as that of a hash map's does.
    #[must_use]
    pub fn with_set(self, values: impl IntoIterator<Item = impl Digestible>) -> Self {
        self.with(values.into_iter().map(Self::of).fold(0, u64::wrapping_add))
    }
}

impl Digestible for u64 {
    #[inline(always)]
    fn add_to(&self, Digest(state): Digest) -> Digest {
        let product = u128::from(state ^ self ^ 0x2d35_8dcc_aa6c_78a5) * 0x9e37_79b9_7f4a_7c15;
        Digest(product as u64 ^ (product >> 64) as u64)
    }
}

/// Implements [`Digestible`] for types that count as another value does.
macro_rules! digest_as {
    ($($type:ty: $value:pat => $stand_in:expr;)*) => {$(
        impl Digestible for $type {
            #[inline(always)]
            fn add_to(&self, digest: Digest) -> Digest {
                let $value = self;
                digest.with($stand_in)
            }
        }
    )*};
}

digest_as! {
    bool: &flag => u64::from(flag);
    usize: &count => count as u64;
    i64: &number => number as u64;
    f32: number => u64::from(number.to_bits());
    f64: number => number.to_bits();
    Vec2: Vec2 { x, y } => u64::from(x.to_bits()) | u64::from(y.to_bits()) << 32;
    str: text => xxhash_rust::xxh3::xxh3_64(text.as_bytes());
    Name: name => name.as_str();
    EntityId: id => id.to_bits();
    State: State { position, velocity, rotation, health, max_health } =>
        (position, velocity, rotation, health, max_health);
    // The tag is left out, since each peer may number its entities in its own way.
    Info: Info { kind, parent, params, data, components, sprite, animation, boss_bar, phase, tag: _ } =>
        ((kind, parent, params, data, components), (sprite, animation, boss_bar, phase));
}

impl<T: Digestible + ?Sized> Digestible for &T {
    #[inline(always)]
    fn add_to(&self, digest: Digest) -> Digest {
        (**self).add_to(digest)
    }
}

impl<T: Digestible> Digestible for Option<T> {
    #[inline(always)]
    fn add_to(&self, digest: Digest) -> Digest {
        self.as_ref().map_or_else(|| digest.with(u64::MAX), |value| digest.with(value))
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Digestible),*> Digestible for ($($part,)*) {
            #[inline(always)]
            fn add_to(&self, digest: Digest) -> Digest {
                digest$(.with(&self.$index))*
            }
        }
    )*};
}

tuples! { (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) }

impl Digestible for Event {
    #[inline(always)]
    fn add_to(&self, digest: Digest) -> Digest {
        match self {
            // Most events are these.
            Self::Action { entity, action: Action::SpawnBullet { position, velocity, data } } => {
                let digest = digest.with((entity, position, velocity));
                if data.layers().is_empty() { digest } else { digest.with(data) }
            }
            _ => digest.with(describe(self).1),
        }
    }
}

/// The word for an event's sort, and a digest of the event.
pub(crate) fn describe(event: &Event) -> (&str, u64) {
    let entity = event.entity();
    macro_rules! described {
        ($sort:expr $(, $part:expr)*) => {
            ($sort, Digest::default().with(($sort, entity))$(.with($part))*.0)
        };
    }
    match event {
        Event::Spawned { state, info, restored, .. } => {
            described!("spawned", state, &**info, restored)
        }
        Event::Died { state, info, source, .. } => described!("died", state, &**info, source),
        Event::Despawned { state, info, .. } => described!("despawned", state, &**info),
        Event::PhaseStarted { name, index, timeout, elapsed, restarted, data, .. } => {
            described!("phase_started", name, index, timeout, elapsed, restarted, data)
        }
        Event::PhaseEnded { name, reason, .. } => described!("phase_ended", name, reason.as_str()),
        Event::SettingChanged { name, value } => described!("setting_changed", name, value),
        Event::StageEnded { stage, path, completed } => {
            described!("stage_ended", stage.0, path, completed)
        }
        Event::Reloaded { path } => described!("reloaded", path),
        Event::FrameFinished { frame } => described!("frame_finished", frame.0),
        Event::FrameCleared { frame } => described!("frame_cleared", frame.0),
        Event::Log { level, message, .. } => described!("log", *level as u64, message.as_str()),
        // Its message may name a folder on one peer's disk, and its line moves with a comment.
        Event::Fault(fault) => described!("fault", fault.kind as u64, &fault.file, fault.repeats),
        Event::Reset {} => described!("reset"),
        Event::DataChanged { name, .. } => described!("data_changed", name),
        Event::PlayerHit { player, bullet, position, .. } => {
            described!("player_hit", player, bullet.0, position)
        }
        Event::Grazed { player, bullet, position, .. } => {
            described!("grazed", player, bullet.0, position)
        }
        Event::EnemyHit { bullet, position, source, .. } => {
            described!("enemy_hit", bullet.0, position, source)
        }
        Event::BulletsCancelled { positions, .. } => {
            described!("bullets_cancelled", Digest::default().with_set(positions).0)
        }
        Event::Action { action, .. } => match action {
            Action::SpawnBullet { position, velocity, data } => {
                described!("spawn_bullet", position, velocity, data)
            }
            Action::SpawnEnemy { kind, position, params, data, health } => {
                described!("spawn_enemy", kind, position, params, data, health)
            }
            Action::SpawnPowerup { position, kind } => described!("spawn_powerup", position, kind),
            Action::SpawnExplosion { position, size } => {
                described!("spawn_explosion", position, size)
            }
            Action::PlaySound { sound } => described!("play_sound", sound),
            Action::ShakeScreen { intensity, duration } => {
                described!("shake_screen", intensity, duration)
            }
            Action::SetSprite { target, name } => described!("set_sprite", target, name),
            Action::SetAnimation { target, name } => described!("set_animation", target, name),
            Action::FlashSprite { target, duration } => {
                described!("flash_sprite", target, duration)
            }
            Action::AddScore { points, source } => described!("add_score", points, source),
            Action::SetBossHealthBar { target } => described!("set_boss_health_bar", target),
            Action::HideBossHealthBar {} => described!("hide_boss_health_bar"),
            Action::Custom { name, args } => described!(name.as_str(), args),
        },
    }
}
