//! Events under the names that script writers know, for both the trace and the timeline.

use std::borrow::Cow;
use std::num::NonZeroU64;

use glam::Vec2;
use serde::Serialize;
use serde_json::{self, Value};

use crate::{Action, Bullet, BulletId, BulletInfo, EntityId, Event, ScriptHost, State};

/// How often to print what is there, besides what happens.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Every {
    /// Print every entity's state each Nth tick
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub states: Option<NonZeroU64>,
    /// Print every native bullet each Nth tick
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub bullets: Option<NonZeroU64>,
}

/// One thing that happened, with its fields in the order that they print.
#[derive(PartialEq)]
pub struct Record<'a> {
    pub event: Cow<'a, str>,
    pub id: Option<EntityId>,
    pub fields: Vec<(Cow<'a, str>, Field<'a>)>,
}

#[derive(PartialEq, Serialize)]
#[serde(untagged)]
pub enum Field<'a> {
    /// Kept apart from JSON's numbers, which would widen 0.1 to 0.10000000149011612.
    Float(f32),
    Text(&'a str),
    Entity(EntityId),
    Json(Cow<'a, Value>),
}

impl Field<'_> {
    fn into_json(self) -> Value {
        match self {
            Self::Json(json) => json.into_owned(),
            Self::Text(text) => text.into(),
            Self::Float(_) | Self::Entity(_) => readable(&self),
        }
    }
}

impl<'a> Record<'a> {
    pub fn new(event: impl Into<Cow<'a, str>>, id: Option<EntityId>) -> Self {
        Self { event: event.into(), id, fields: Vec::with_capacity(6) }
    }

    pub fn of(event: &'a Event) -> Self {
        let id = event.entity();
        let named = |name| Self::new(name, id);
        match event {
            Event::Spawned { state, info, restored, .. } => {
                let record = named("spawned").text("kind", &info.kind).at(state.position);
                if *restored { record.value("restored", true) } else { record }
            }
            Event::Action { action, .. } => Self::of_action(action, id),
            Event::Died { .. } => named("died"),
            Event::Despawned { .. } => named("despawned"),
            Event::PhaseStarted { name, restarted, data, .. } => {
                let record = named("phase_started").text("name", name).payload("data", data);
                if *restarted { record.value("restarted", true) } else { record }
            }
            Event::PhaseEnded { name, reason, .. } => {
                named("phase_ended").text("name", name).text("reason", reason.as_str())
            }
            Event::StageEnded { path, completed, .. } => {
                named("stage_ended").text("file", path).value("completed", *completed)
            }
            Event::Reloaded { path, .. } => named("reloaded").text("file", path),
            Event::FrameFinished { .. } => named("frame_finished"),
            Event::FrameCleared { .. } => named("frame_cleared"),
            Event::Log { level, message, .. } => {
                named("log").value("level", level.to_string()).text("message", message)
            }
            Event::Fault(fault) => named("fault")
                .value("kind", fault.kind.to_string())
                .value("file", fault.file.as_deref())
                .value("line", fault.line)
                .text("message", &fault.message),
            Event::PlayerHit { player, bullet, kind, position, owner, .. } => {
                Self::new("player_hit", *owner)
                    .value("player", *player)
                    .touch(*bullet, kind, *position)
            }
            Event::Grazed { player, bullet, kind, position, owner, .. } => {
                Self::new("grazed", *owner).value("player", *player).touch(*bullet, kind, *position)
            }
            Event::EnemyHit { source, dealt, bullet, kind, position, .. } => named("enemy_hit")
                .value("source", *source)
                .float("dealt", *dealt)
                .touch(*bullet, kind, *position),
            Event::BulletsCancelled { positions, .. } => {
                named("bullets_cancelled").value("count", positions.len())
            }
            other => Self::of_variant(other, id),
        }
    }

    /// Every entity's state and every native bullet, if the host is at a tick that asks for them.
    pub fn samples(host: &ScriptHost, every: Every) -> impl Iterator<Item = Self> {
        let is_due =
            |every: Option<NonZeroU64>| every.is_some_and(|every| host.ticks() % every == 0);
        let states = is_due(every.states).then(|| host.states()).into_iter().flatten();
        let bullets = is_due(every.bullets).then(|| host.bullets().iter()).into_iter().flatten();
        states.map(Self::state).chain(bullets.map(Self::bullet))
    }

    pub fn bullet(bullet: Bullet<'_>) -> Self {
        (Self::new("bullet", None).value("bullet", bullet.id().to_bits()).at(bullet.position()))
            .float("angle", bullet.angle())
            .float("speed", bullet.speed())
    }

    fn touch(self, bullet: BulletId, kind: &'a BulletInfo, position: Vec2) -> Self {
        self.value("bullet", bullet.to_bits()).at(position).names_of(kind)
    }

    /// Adds those of a bullet's sprite and tag that it has.
    pub fn names_of(self, kind: &'a BulletInfo) -> Self {
        let names = [("sprite", &kind.sprite), ("tag", &kind.tag)].into_iter();
        let names = names.filter_map(|(key, name)| Some((key, name.as_ref()?)));
        names.fold(self, |record, (key, name)| record.text(key, name))
    }

    pub fn state(
        (id, State { position, velocity, rotation, health, .. }): (EntityId, State),
    ) -> Self {
        (Self::new("state", Some(id)).at(position).moving(velocity))
            .float("rotation", rotation)
            .float("health", health)
    }

    fn of_action(action: &'a Action, id: Option<EntityId>) -> Self {
        let named = |name| Self::new(name, id);
        let aimed = |name, target: &EntityId| named(name).with("target", Field::Entity(*target));
        match action {
            Action::SpawnBullet { position, velocity, data, .. } => {
                named("spawn_bullet").at(*position).moving(*velocity).payload("data", data)
            }
            Action::SpawnEnemy { kind, position, params, data, health, .. } => {
                let record = (named("spawn_enemy").text("type", kind).at(*position))
                    .copied_payload("params", params)
                    .copied_payload("data", data);
                match health {
                    Some(health) => record.float("health", *health),
                    None => record,
                }
            }
            Action::SpawnPowerup { position, kind, .. } => {
                named("spawn_powerup").at(*position).text("type", kind)
            }
            Action::SpawnExplosion { position, size, .. } => {
                named("spawn_explosion").at(*position).text("size", size)
            }
            Action::PlaySound { sound, .. } => named("play_sound").text("sound", sound),
            Action::ShakeScreen { intensity, duration, .. } => {
                named("shake_screen").float("intensity", *intensity).float("duration", *duration)
            }
            Action::SetSprite { target, name, .. } => {
                aimed("set_sprite", target).text("name", name)
            }
            Action::SetAnimation { target, name, .. } => {
                aimed("set_animation", target).text("name", name)
            }
            Action::FlashSprite { target, duration, .. } => {
                aimed("flash_sprite", target).float("duration", *duration)
            }
            Action::AddScore { points, .. } => named("add_score").value("points", *points),
            Action::SetBossHealthBar { target, .. } => aimed("set_boss_health_bar", target),
            Action::HideBossHealthBar { .. } => named("hide_boss_health_bar"),
            Action::Custom { name, args, .. } => {
                let mut record = named(name.as_str()).with_all(args);
                // Every line has these keys already.
                let taken = record
                    .fields
                    .iter_mut()
                    .filter(|(key, _)| ["tick", "event", "id"].contains(&&**key));
                taken.for_each(|(key, _)| key.to_mut().push('_'));
                record
            }
        }
    }

    /// An event that is not listed above prints under its own names.
    fn of_variant(variant: &impl Serialize, id: Option<EntityId>) -> Self {
        let (name, fields) = match readable(variant) {
            Value::Object(tagged) => tagged.into_iter().next().unwrap_or_default(),
            Value::String(name) => (name, Value::Null),
            _ => ("unknown".into(), Value::Null),
        };
        let mut record = Self::new(snake_case(&name), id).with_all(&fields);
        record.fields.retain(|(key, _)| key != "entity");
        record
    }

    /// As its line of the trace, without the tick.
    pub fn into_json(self) -> Value {
        let id = self.id.map(|id| ("id".into(), Field::Entity(id)));
        let fields = id.into_iter().chain(self.fields).map(|(key, field)| (key, field.into_json()));
        fields.chain([("event".into(), self.event.into())]).collect()
    }

    pub fn float(self, key: &'a str, number: f32) -> Self {
        self.with(key, Field::Float(number))
    }

    pub fn at(self, position: Vec2) -> Self {
        self.float("x", position.x).float("y", position.y)
    }

    pub fn moving(self, velocity: Vec2) -> Self {
        self.float("vx", velocity.x).float("vy", velocity.y)
    }

    pub fn text(self, key: &'a str, text: &'a str) -> Self {
        self.with(key, Field::Text(text))
    }

    pub fn value(self, key: impl Into<Cow<'a, str>>, value: impl Into<Value>) -> Self {
        self.with(key, Field::Json(Cow::Owned(value.into())))
    }

    /// An optional argument, which is left out when the script left it out.
    pub fn payload(self, key: &'a str, json: &'a Value) -> Self {
        if json.is_null() { self } else { self.with(key, Field::Json(Cow::Borrowed(json))) }
    }

    /// The same for an enemy's params or data, where a deref would leave a merged copy in the event.
    fn copied_payload(self, key: &'a str, json: &crate::Json) -> Self {
        match json.parse() {
            Ok(Value::Null) | Err(_) => self,
            Ok(value) => self.with(key, Field::Json(Cow::Owned(value))),
        }
    }

    fn with_all(self, object: &Value) -> Self {
        let fields = object.as_object().into_iter().flatten();
        fields.fold(self, |record, (key, value)| record.value(key.clone(), value.clone()))
    }

    fn with(mut self, key: impl Into<Cow<'a, str>>, field: Field<'a>) -> Self {
        self.fields.push((key.into(), field));
        self
    }
}

/// Converts by way of text, which keeps each `f32` short.
pub fn readable(value: &impl Serialize) -> Value {
    serde_json::to_string(value).and_then(|text| serde_json::from_str(&text)).unwrap_or_default()
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
