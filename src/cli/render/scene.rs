//! One moment of a game, in the pixels of the picture.

use std::collections::BTreeMap;

use glam::Vec2;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::MAX_SIDE;
use super::bullets::Native;
use super::canvas::Rgb;
use crate::sim::Sim;
use crate::{EntityId, Info, Name, ScriptHost};

const DEFAULT_RADIUS: f32 = 12.0;
const BULLET_RADIUS: f32 = 4.0;
/// A trail shows where its bullet was this many seconds ago.
const TRAIL_TIME: f32 = 0.12;
/// Things this far off the picture are kept, so that paths and trails run to its edge.
const MARGIN: f32 = 40.0;
pub const BULLET: Rgb = Rgb(0xffd166);
const KINDS: [Rgb; 8] = [
    Rgb(0xff8a65),
    Rgb(0x64b5f6),
    Rgb(0xba9cff),
    Rgb(0xf48fb1),
    Rgb(0x4dd0c4),
    Rgb(0xc5e17a),
    Rgb(0xe0b080),
    Rgb(0x9fb4d8),
];

/// A rectangle of the world.
#[derive(Clone, Copy)]
pub struct View {
    pub corner: Vec2,
    pub size: Vec2,
}

/// Maps the world to pixels.
#[derive(Clone, Copy)]
pub struct Camera {
    corner: Vec2,
    pub scale: f32,
    pub width: u16,
    pub height: u16,
}

impl Camera {
    pub fn new(View { corner, size }: View, width: u16) -> Result<Self, String> {
        let scale = f32::from(width) / size.x;
        let height = (size.y * scale).round();
        if !(16.0..=f32::from(MAX_SIDE)).contains(&height) {
            return Err(format!(
                "a view of {} by {} at --width {width} is {height} pixels high, and must be 16 to \
                 {MAX_SIDE}: change --view or --width",
                size.x, size.y
            ));
        }
        Ok(Self { corner, scale, width, height: height as u16 })
    }

    pub fn size(&self) -> Vec2 {
        Vec2::new(self.width.into(), self.height.into())
    }

    pub fn pixel_of(&self, position: Vec2) -> Vec2 {
        (position - self.corner) * self.scale
    }

    /// Where a circle of `radius` pixels is in the picture, unless it is well outside.
    pub fn project(&self, position: Vec2, radius: f32) -> Option<Vec2> {
        let at = self.pixel_of(position);
        let reach = Vec2::splat(MARGIN + radius);
        (at.cmpge(-reach).all() && at.cmple(self.size() + reach).all()).then_some(at)
    }
}

pub struct Scene {
    pub time: f64,
    pub boss: Option<Boss>,
    pub enemies: Vec<Enemy>,
    pub bullets: Vec<Bullet>,
    pub native: Vec<Native>,
    pub players: Vec<Vec2>,
}

/// The enemy whose phase and health head the picture.
pub struct Boss {
    pub kind: Name,
    pub phase: Option<Name>,
    pub health: f32,
    pub max_health: f32,
}

pub struct Enemy {
    pub id: EntityId,
    /// False in the margin around the picture.
    pub is_in_view: bool,
    pub at: Vec2,
    pub radius: f32,
    pub colour: Rgb,
}

pub struct Bullet {
    pub at: Vec2,
    pub tail: Vec2,
    /// In seconds.
    pub age: f32,
    pub radius: f32,
    pub colour: Rgb,
}

impl Scene {
    pub fn of(sim: &Sim, camera: &Camera, boss: Option<Boss>) -> Self {
        let host = sim.host();
        let radius = |data: &Value, default| {
            let given = data["radius"].as_f64().filter(|radius| *radius > 0.0);
            (given.map_or(default, |radius| radius as f32) * camera.scale).clamp(1.5, 4096.0)
        };
        let enemies = host.states().filter_map(|(id, state)| {
            let info = host.info(id)?;
            let radius = radius(&info.data, DEFAULT_RADIUS);
            let at = camera.project(state.position, radius)?;
            let of_kind = || KINDS[xxh3_64(info.kind.as_bytes()) as usize % KINDS.len()];
            let is_in_view = at.clamp(Vec2::ZERO, camera.size()).distance(at) < radius;
            Some(Enemy {
                id,
                is_in_view,
                at,
                radius,
                colour: colour(&info.data).unwrap_or_else(of_kind),
            })
        });
        let bullets = sim.bullets().iter().filter_map(|bullet| {
            let radius = radius(&bullet.data, BULLET_RADIUS);
            let at = camera.project(bullet.position, radius)?;
            let trail = bullet.velocity * bullet.age.min(TRAIL_TIME) * camera.scale;
            let tail = at - trail.clamp_length_max(MARGIN);
            Some(Bullet {
                at,
                tail,
                age: bullet.age,
                radius,
                colour: colour(&bullet.data).unwrap_or(BULLET),
            })
        });
        let players = host.players().iter();
        Self {
            time: host.time(),
            boss,
            enemies: enemies.collect(),
            bullets: bullets.collect(),
            native: host.bullets().iter().filter_map(|bullet| Native::of(bullet, camera)).collect(),
            players: players.filter_map(|player| camera.project(player.position, 0.0)).collect(),
        }
    }

    pub fn enemies_in_view(&self) -> usize {
        self.enemies.iter().filter(|enemy| enemy.is_in_view).count()
    }

    pub fn crowd(&self) -> usize {
        self.enemies.len()
            + self.bullets.len()
            + self.native.iter().map(Native::weight).sum::<usize>()
    }
}

impl Boss {
    /// The one with the health bar, or else the oldest with a phase, or else a lone enemy.
    pub fn of(host: &ScriptHost) -> Option<Self> {
        let lone = || host.states().next().filter(|_| host.len() == 1).map(|(id, _)| id);
        Self::new(host, Self::first(host).or_else(lone)?)
    }

    /// The first boss, and each other enemy with a phase that is the only one of its kind and is no part.
    pub fn all(host: &ScriptHost) -> Vec<Self> {
        let (first, mut by_kind) = (Self::first(host), BTreeMap::new());
        for (id, info) in infos(host).filter(|(_, info)| info.phase.is_some()) {
            by_kind.entry(&info.kind).and_modify(|only| *only = None).or_insert(Some(id));
        }
        let others = by_kind
            .into_values()
            .flatten()
            .filter(|&id| Some(id) != first && host.attached_to(id).is_none());
        first.into_iter().chain(others).filter_map(|id| Self::new(host, id)).collect()
    }

    fn first(host: &ScriptHost) -> Option<EntityId> {
        host.boss_bar()
            .or_else(|| infos(host).find(|(_, info)| info.phase.is_some()).map(|(id, _)| id))
    }

    fn new(host: &ScriptHost, id: EntityId) -> Option<Self> {
        let (info, state) = host.info(id).zip(host.state(id))?;
        let (kind, phase) = (info.kind.clone(), info.phase.clone());
        Some(Self { kind, phase, health: state.health, max_health: state.max_health })
    }
}

fn infos(host: &ScriptHost) -> impl Iterator<Item = (EntityId, &Info)> {
    host.states().filter_map(|(id, _)| Some((id, host.info(id)?)))
}

fn colour(data: &Value) -> Option<Rgb> {
    Rgb::parse(data.get("color").or_else(|| data.get("colour"))?.as_str()?)
}
