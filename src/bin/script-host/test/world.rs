//! The real hosts that a test drives, behind the requests of `lua/world.lua`.

use std::time::Instant;

use script_host::serde_json::{Map, Value, json};
use script_host::sim::Sim;
use script_host::text::one_line;
use script_host::{DirAssets, EntityId, Error, Event, Fault, Player, ScriptHost, Spawn, Volley};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::record::{Record, readable};
use crate::target::Target;

/// An hour at 60 ticks a second. It ends a loop that ticks for ever, which costs few instructions.
const MAX_TICKS: u64 = 216_000;
const MAX_EVENTS: usize = 1_000_000;
const MAX_WORLDS: usize = 1000;
/// All that a row of [`World::bullets`] can have.
const BULLET_FIELDS: &[&str] = &[
    "bullet", "id", "x", "y", "angle", "speed", "sprite", "colour", "length", "tag", "team",
    "harmless",
];

/// Every world of one test.
pub struct Worlds {
    assets: DirAssets,
    worlds: Vec<World>,
    deadline: Instant,
    ticks: u64,
    /// What their scripts logged.
    pub printed: String,
}

struct World {
    sim: Sim,
    dt: f32,
    /// How many events have been searched for faults and logs.
    seen: usize,
}

enum Problem {
    /// The test asked for something impossible.
    Misuse(String),
    Fault(Box<Fault>),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Script(_) | Error::File(_) => Self::Fault(Box::new(error.into())),
            other => Self::Misuse(other.to_string()),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WorldOptions {
    seed: u64,
    dt: Option<f32>,
    rank: Option<f64>,
    native_bullets: bool,
    settings: Map<String, Value>,
    /// `x`, `y`, the width and the height.
    bounds: Option<[f32; 4]>,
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

impl Worlds {
    pub fn new(assets: DirAssets, deadline: Instant) -> Self {
        Self { assets, worlds: Vec::new(), deadline, ticks: 0, printed: String::new() }
    }

    /// Carries out a request. The reply has its `value` or `error`, and the `faults` that it caused.
    pub fn answer(&mut self, op: &str, args: &Value) -> Value {
        let result = self.perform(op, args);
        let mut faults = Vec::new();
        for world in &mut self.worlds {
            for timed in &world.sim.events()[world.seen..] {
                match &timed.event {
                    Event::Fault(fault) => faults.push(fault_json(fault)),
                    Event::Log { message, .. } => {
                        self.printed += &format!("[tick {}] {}\n", timed.tick, one_line(message));
                    }
                    _ => {}
                }
            }
            world.seen = world.sim.events().len();
        }
        match result {
            Ok(value) => json!({ "value": value, "faults": faults }),
            Err(Problem::Misuse(error)) => json!({ "error": error, "faults": faults }),
            Err(Problem::Fault(fault)) => {
                faults.push(fault_json(&fault));
                json!({ "faults": faults })
            }
        }
    }

    fn perform(&mut self, op: &str, args: &Value) -> Result<Value, Problem> {
        check_time(self.deadline)?;
        if op == "new_world" {
            return self.add(optional(args, "options")?);
        }
        let world = self.worlds.get_mut(argument::<usize>(args, "world")?);
        let world = world.ok_or_else(|| misuse("there is no such world"))?;
        let ticks = match op {
            "tick" => argument(args, "count")?,
            "run" => world.ticks_in(args)?,
            _ => return world.perform(op, args),
        };
        for _ in 0..ticks {
            check_time(self.deadline)?;
            self.ticks += 1;
            if self.ticks > MAX_TICKS || world.sim.events().len() > MAX_EVENTS {
                return Err(misuse(format!(
                    "the test ran too long: it may play {MAX_TICKS} ticks and {MAX_EVENTS} events"
                )));
            }
            world.sim.step();
        }
        Ok(Value::Null)
    }

    fn add(&mut self, options: WorldOptions) -> Result<Value, Problem> {
        let dt = options.dt.unwrap_or(1.0 / 60.0);
        if !(dt > 0.0 && dt <= 3600.0) {
            return Err(misuse(format!("`dt` must be above 0 and at most 3600, got {dt}")));
        }
        if self.worlds.len() == MAX_WORLDS {
            return Err(misuse(format!("a test may make at most {MAX_WORLDS} worlds")));
        }
        let builder = ScriptHost::builder().assets(self.assets.clone()).seed(options.seed);
        let builder = options
            .settings
            .into_iter()
            .fold(builder, |builder, (name, value)| builder.setting(name, value));
        let mut host = builder.native_bullets(options.native_bullets).build()?;
        options.rank.map_or(Ok(()), |rank| host.set_rank(rank))?;
        options.bounds.map_or(Ok(()), |bounds| set_bounds(&mut host, bounds))?;
        let mut sim = Sim::new(host).dt(dt);
        // Records the events of the mods' start.
        sim.with_host(|_| ());
        self.worlds.push(World { sim, dt, seen: 0 });
        Ok(json!(self.worlds.len() - 1))
    }
}

impl World {
    fn perform(&mut self, op: &str, args: &Value) -> Result<Value, Problem> {
        let id = || argument::<EntityId>(args, "enemy");
        let name = || argument::<String>(args, "name");
        let sim = &mut self.sim;
        Ok(match op {
            "spawn" => json!(sim.spawn(spawn(args)?)?),
            "start_level" => {
                sim.start_frame(&argument::<String>(args, "path")?).map(|_| json!(null))?
            }
            "start_stage" => {
                let (path, params) = (argument::<String>(args, "path")?, args["params"].clone());
                sim.start_stage(&path, params).map(|_| Value::Null)?
            }
            "set_setting" => {
                let name = name()?;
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
            "hit" => readable(&sim.hit(id()?, argument(args, "damage")?)?.dealt),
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

    fn ticks_in(&self, args: &Value) -> Result<u64, Problem> {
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
            line
        });
        lines.collect()
    }

    /// The next of the native bullets, a batch at a time.
    fn bullets(&self, from: usize) -> Value {
        let lines = self.sim.host().bullets().iter().skip(from).take(1000).map(|bullet| {
            let info = bullet.info();
            let mut record = Record::bullet(bullet).names_of(info);
            if let Some(colour) = &info.colour {
                record = record.text("colour", colour);
            }
            if info.length > 0.0 {
                record = record.float("length", info.length);
            }
            let record =
                record.value("harmless", bullet.is_harmless()).value("team", readable(&info.team));
            let mut row = Record { id: bullet.owner(), ..record }.into_json();
            row.as_object_mut().and_then(|row| row.remove("event"));
            row
        });
        lines.collect()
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

fn spawn(args: &Value) -> Result<Spawn, Problem> {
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
    spawn = spawn.at([options.x.unwrap_or(700.0), options.y.unwrap_or(300.0)]);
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

fn fault_json(fault: &Fault) -> Value {
    let mut json = Record::of(&Event::Fault(Box::new(fault.clone()))).into_json();
    json["text"] = fault.to_string().into();
    json
}

fn check_time(deadline: Instant) -> Result<(), Problem> {
    match Instant::now() < deadline {
        true => Ok(()),
        false => Err(misuse("the test ran too long; if it is no endless loop, raise --timeout")),
    }
}

fn misuse(why: impl Into<String>) -> Problem {
    Problem::Misuse(why.into())
}

fn argument<T: DeserializeOwned>(args: &Value, name: &str) -> Result<T, Problem> {
    if args[name].is_null() {
        return Err(misuse(format!("`{name}` is missing")));
    }
    serde_path_to_error::deserialize(&args[name]).map_err(|error| {
        let path = format!("{name}.{}", error.path());
        misuse(format!("`{}`: {}", path.trim_end_matches('.'), error.inner()))
    })
}

fn optional<T: DeserializeOwned + Default>(args: &Value, name: &str) -> Result<T, Problem> {
    if args[name].is_null() { Ok(T::default()) } else { argument(args, name) }
}

/// Lua cannot tell an empty list from an empty object.
fn list<T: DeserializeOwned>(args: &Value, name: &str) -> Result<Vec<T>, Problem> {
    if args[name] == json!({}) { Ok(Vec::new()) } else { argument(args, name) }
}

/// Each is boxed in a table, so that a nil keeps its place.
fn varargs(args: &Value) -> Result<Vec<Value>, Problem> {
    Ok(list::<Value>(args, "args")?.iter().map(|it| it["value"].clone()).collect())
}
