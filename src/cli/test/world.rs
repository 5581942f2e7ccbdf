//! One real host that a test drives.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::args::{Problem, argument, list, misuse, optional, varargs};
use crate::cli::game::Game;
use crate::cli::record::{Record, readable};
use crate::cli::target::Target;
use crate::scripting::api::ExtensionKind;
use crate::sim::Sim;
use crate::types::suggest;
use crate::{Action, EntityId, Error, Event, Player, ScriptHost, Spawn, Team, Volley};

/// All that a row of [`World::bullets`] can have.
const BULLET_FIELDS: &[&str] = &[
    "bullet", "id", "x", "y", "angle", "speed", "sprite", "colour", "length", "tag", "team",
    "harmless", "data",
];

pub struct World {
    pub sim: Sim,
    pub dt: f32,
    /// What the test has given its queries, by their names.
    pub answers: BTreeMap<String, Value>,
    /// How many events have been searched for faults and logs.
    pub seen: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ShotOptions {
    x: f32,
    y: f32,
    angle: Option<f32>,
    speed: Option<f32>,
    damage: Option<f32>,
    source: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SpawnOptions {
    x: Option<f32>,
    y: Option<f32>,
    health: Option<f32>,
    group: Option<String>,
    phase: Option<String>,
    params: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlayerOptions {
    x: f32,
    y: f32,
    vx: Option<f32>,
    vy: Option<f32>,
    alive: Option<bool>,
    hit_radius: Option<f32>,
    graze_radius: Option<f32>,
}

impl World {
    pub fn perform(&mut self, game: &Game, op: &str, args: &Value) -> Result<Value, Problem> {
        let id = || argument::<EntityId>(args, "enemy");
        let name = || argument::<String>(args, "name");
        let sim = &mut self.sim;
        Ok(match op {
            "spawn" => json!(sim.spawn(spawn(game, args)?)?),
            "start_level" => {
                sim.start_frame(&argument::<String>(args, "path")?).map(|_| json!(null))?
            }
            "start_stage" => {
                let (path, params) = (argument::<String>(args, "path")?, args["params"].clone());
                sim.start_stage(&path, params).map(|_| Value::Null)?
            }
            "set_setting" => {
                let name = name()?;
                game.check_setting(&name).map_err(misuse)?;
                sim.with_host(|host| host.set_setting(name, args["value"].clone()))
                    .map(|()| Value::Null)?
            }
            "set_bounds" => {
                let bounds = argument(args, "bounds")?;
                sim.with_host(|host| set_bounds(host, bounds)).map(|()| Value::Null)?
            }
            "set_players" => {
                let players = (0..).zip(list::<PlayerOptions>(args, "players")?).map(|(id, at)| {
                    let player = Player::new(id, [at.x, at.y]);
                    (player.hit_radius(at.hit_radius.unwrap_or(player.hit_radius)))
                        .graze_radius(at.graze_radius.unwrap_or(player.graze_radius))
                        .velocity([at.vx.unwrap_or(0.0), at.vy.unwrap_or(0.0)])
                        .alive(at.alive.unwrap_or(true))
                });
                sim.with_host(|host| host.set_players(players));
                Value::Null
            }
            "run_until" => json!(self.ticks_in(args)?),
            "hit" => {
                let (id, damage, source) =
                    (id()?, argument(args, "damage")?, optional(args, "source")?);
                readable(&sim.with_host(|host| host.hit(id, damage, source))?.dealt)
            }
            "players" => sim.host().players().iter().map(player_row).collect(),
            "player_hits" => json!(sim.player_hits()),
            "answer" => {
                self.answers.insert(query_named(game, name()?)?, args["value"].clone());
                Value::Null
            }
            "send" => {
                let (id, name) = (id()?, name()?);
                sim.with_host(|host| host.send(id, name, args["data"].clone()))?;
                Value::Null
            }
            "call" => {
                let (id, name, values) = (id()?, name()?, varargs(args)?);
                json!(*sim.with_host(|host| host.call(id, &name, &values))?)
            }
            "call_function" => {
                let (name, values, session) = (name()?, varargs(args)?, json!({ "player_id": 0 }));
                json!(*sim.with_host(|host| host.call_function(&name, session, &values))?)
            }
            "component" => {
                let (id, name) = (id()?, name()?);
                json!(*sim.with_host(|host| host.component_data(id, &name))?)
            }
            "service" => {
                let name = name()?;
                json!(*sim.with_host(|host| host.service_data(&name))?)
            }
            "is_alive" => json!(sim.host().contains(id()?)),
            "phase" => {
                let id = id()?;
                json!(sim.host().info(id).ok_or(Error::NoSuchEntity(id))?.phase)
            }
            "enemies" => {
                let (kind, host) = (optional::<Option<String>>(args, "kind")?, sim.host());
                let is_of = |id, kind: &str| host.info(id).is_some_and(|info| &*info.kind == kind);
                let ids = host.states().map(|(id, _)| id);
                let ids = ids.filter(|&id| kind.as_ref().is_none_or(|kind| is_of(id, kind)));
                json!(ids.collect::<Vec<_>>())
            }
            "shoot" => {
                let ShotOptions { x, y, angle, speed, damage, source } = argument(args, "shot")?;
                let kind = json!({ "sprite": "needle", "team": "player", "damage": damage });
                let volley =
                    Volley::at([x, y]).angle(angle.unwrap_or(0.0)).source(source.unwrap_or(0));
                let kind = sim
                    .with_host(|host| host.bullet_kind(kind))
                    .map_err(|error| misuse(error.to_string()))?;
                sim.with_host(|host| host.fire(&kind, volley.speed(speed.unwrap_or(900.0))))?;
                Value::Null
            }
            "bomb" => json!(sim.bomb()),
            "bullets" => {
                let mut names = args["fields"].as_object().into_iter().flat_map(Map::keys);
                names.try_for_each(|name| check_bullet_field(name))?;
                self.bullets(argument(args, "from")?)
            }
            "events" => self.events(argument(args, "from")?),
            "field" => self.field(id()?, &name()?)?,
            _ => return Err(misuse("a world cannot do that")),
        })
    }

    pub fn ticks_in(&self, args: &Value) -> Result<u64, Problem> {
        match argument::<f32>(args, "seconds")? {
            seconds if seconds >= 0.0 => Ok((seconds / self.dt).round() as u64),
            seconds => Err(misuse(format!("`seconds` must be 0 or more, got {seconds}"))),
        }
    }

    /// The next lines of the trace, a batch at a time.
    fn events(&self, from: usize) -> Value {
        let lines = self.sim.events().iter().skip(from).take(1000).map(|timed| {
            let mut line = Record::of(&timed.event).into_json();
            line["tick"] = timed.tick.into();
            if let Event::Died { source: Some(source @ 1..), .. }
            | Event::Action {
                action: Action::AddScore { source: Some(source @ 1..), .. },
                ..
            } = timed.event
            {
                line["source"] = source.into();
            }
            line
        });
        lines.collect()
    }

    /// The next of the bullets, a batch at a time: the native ones, and then the plain ones.
    fn bullets(&self, from: usize) -> Value {
        let native = self.sim.host().bullets();
        let plain =
            self.sim.bullets().iter().skip(from.saturating_sub(native.len())).map(plain_row);
        native.iter().skip(from).map(native_row).chain(plain).take(1000).collect()
    }

    /// The host's fields come from the host, so that a pattern enemy has them too.
    fn field(&mut self, id: EntityId, name: &str) -> Result<Value, Error> {
        let state = self.sim.host().state(id).ok_or(Error::NoSuchEntity(id))?;
        Ok(readable(&match name {
            "x" => state.position.x,
            "y" => state.position.y,
            "vx" => state.velocity.x,
            "vy" => state.velocity.y,
            "rotation" => state.rotation,
            "health" => state.health,
            "max_health" => state.max_health,
            _ => return Ok(json!(*self.sim.with_host(|host| host.field(id, name))?)),
        }))
    }
}

fn native_row(bullet: crate::Bullet<'_>) -> Value {
    let info = bullet.info();
    let mut record = Record::bullet(bullet).names_of(info);
    if let Some(colour) = &info.colour {
        record = record.text("colour", colour);
    }
    if info.length > 0.0 {
        record = record.float("length", info.length);
    }
    let record = record.value("harmless", bullet.is_harmless()).value("team", readable(&info.team));
    row(Record { id: bullet.owner(), ..record }.payload("data", &info.data))
}

fn plain_row(bullet: &crate::sim::Bullet) -> Value {
    let angle = crate::types::degrees::of(bullet.velocity.as_dvec2()).rem_euclid(360.0) as f32;
    let record = Record::new("bullet", bullet.owner)
        .at(bullet.position)
        .float("angle", angle)
        .float("speed", bullet.velocity.length());
    row(record
        .value("harmless", false)
        .value("team", readable(&Team::Enemy))
        .payload("data", &bullet.data))
}

/// With the keys that `set_players` takes.
fn player_row(player: &Player) -> Value {
    let record = Record::new("player", None)
        .at(player.position)
        .moving(player.velocity)
        .value("alive", player.alive);
    row(record.float("hit_radius", player.hit_radius).float("graze_radius", player.graze_radius))
}

fn row(record: Record<'_>) -> Value {
    let mut row = record.into_json();
    row.as_object_mut().and_then(|row| row.remove("event"));
    row
}

fn query_named(game: &Game, name: String) -> Result<String, Problem> {
    let functions = game.builder().all_extensions();
    let queries = || {
        functions
            .iter()
            .filter(|it| it.kind == ExtensionKind::Query)
            .map(|it| it.signature.name.as_str())
    };
    match queries().any(|query| query == name) {
        true => Ok(name),
        false => Err(misuse(format!(
            "the game has no query {name:?}{}",
            suggest::hint(&name, queries())
        ))),
    }
}

fn spawn(game: &Game, args: &Value) -> Result<Spawn, Problem> {
    let options: SpawnOptions = optional(args, "options")?;
    let mut spawn = match Target::named(&argument::<String>(args, "target")?) {
        Target::Script(path) => Spawn::script(path),
        Target::Kind(name) => Spawn::kind(name),
        Target::Stage(path) => return Err(misuse(format!("{path} is a stage; use start_stage"))),
        Target::Level(path) => return Err(misuse(format!("{path} is a level; use start_level"))),
        Target::Bullet(path) => {
            return Err(misuse(format!("{path} is a bullet; spawn an enemy that fires it")));
        }
    };
    let start = game.enemy_position();
    spawn = spawn.at([options.x.unwrap_or(start.x), options.y.unwrap_or(start.y)]);
    spawn = options.health.into_iter().fold(spawn, Spawn::health);
    spawn = options.group.into_iter().fold(spawn, Spawn::group);
    spawn = options.phase.into_iter().fold(spawn, Spawn::phase);
    Ok(options.params.into_iter().fold(spawn, |spawn, (key, value)| spawn.param(key, value)))
}

fn set_bounds(host: &mut ScriptHost, [x, y, width, height]: [f32; 4]) -> Result<(), Error> {
    host.set_bounds([x, y], [x + width, y + height])
}

fn check_bullet_field(name: &str) -> Result<(), Problem> {
    let distances = BULLET_FIELDS.iter().map(|field| (strsim::osa_distance(name, field), field));
    let hint = match distances.min() {
        Some((0, _)) => return Ok(()),
        Some((distance, field)) if distance <= name.len() / 3 => {
            format!("did you mean \"{field}\"?")
        }
        _ => format!("the fields are {}", BULLET_FIELDS.join(", ")),
    };
    Err(misuse(format!("unknown field `{name}`; {hint}")))
}
