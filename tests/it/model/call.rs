//! The calls that change a host, as data, so that they can be printed and repeated on a twin.

use script_host::serde_json::json;
use script_host::{
    Assets, EntityId, Fire, PatternKind, PatternMovement, Player, Result, ScriptHost, Selector,
    Spawn, Volley,
};

use super::setup::{FILES, SETTING, STAGE, Setup};

type Point = [f32; 2];

/// The name of a function in `deeds.lua`, and the entity to aim it at.
#[derive(Clone, Copy, Debug)]
pub struct Deed(pub &'static str, pub EntityId);

#[derive(Clone, Copy, Debug)]
pub enum Call {
    Spawn {
        kind: &'static str,
        group: Option<&'static str>,
        at: Point,
    },
    SpawnPattern(PatternKind, Point),
    StartFrame(Point),
    Tick(f32),
    Hit(EntityId, f32),
    Kill(EntityId),
    Despawn(EntityId),
    SetPosition(EntityId, Point),
    SetVelocity(EntityId, Point),
    SetRotation(EntityId, f32),
    SetHealth(EntityId, f32),
    SetTag(EntityId, u64),
    SetPlayers(u64, Point),
    SetBounds(Point),
    /// Moves the least corner of the bounds.
    Scroll(Point),
    SetSetting(usize),
    StartStage,
    /// Stops the oldest.
    StopStage,
    /// Gives an enemy a radius, and fires a ring of the player's shots.
    Shoot(EntityId, Point),
    Bomb(Point),
    Send(EntityId, Deed),
    Script(EntityId, Deed),
    Function(EntityId, Deed),
    Resume(EntityId),
    /// Reloads a file with another number in place of its `1000`.
    Edit(&'static str, usize),
    /// Reloads a file with this text at its start, and then takes that out again.
    Break(&'static str, &'static str),
    Clear,
}

impl Call {
    /// Makes the call, and gives its result as text.
    pub fn apply(self, host: &mut ScriptHost, setup: &Setup) -> Result<String> {
        match self {
            Self::Spawn { kind, group, at } => {
                let spawn = group.into_iter().fold(Spawn::kind(kind).at(at), Spawn::group);
                return Ok(host.spawn(spawn)?.to_string());
            }
            Self::SpawnPattern(kind, at) => {
                let mut pattern = PatternMovement::new(kind);
                (pattern.amplitude, pattern.frequency) = (at.into(), [2.0, 3.0].into());
                pattern.waypoints = vec![[0.0, 0.0].into(), at.into()];
                let spawn = Spawn::pattern(pattern).at(at).fire(Fire::every(0.3));
                return Ok(host.spawn(spawn)?.to_string());
            }
            Self::StartFrame(offset) => {
                let frame = host.load_frame("scripts/levels/wave.wgf.json").unwrap();
                return Ok(host.start_frame(&frame, offset).to_string());
            }
            Self::Tick(dt) => host.tick(dt),
            Self::Hit(id, damage) => return Ok(format!("{:?}", host.hit(id, damage, 7)?)),
            Self::Kill(id) => host.kill(id)?,
            Self::Despawn(id) => host.despawn(id)?,
            Self::SetPosition(id, position) => host.set_position(id, position)?,
            Self::SetVelocity(id, velocity) => host.set_velocity(id, velocity)?,
            Self::SetRotation(id, degrees) => host.set_rotation(id, degrees)?,
            Self::SetHealth(id, health) => host.set_health(id, health)?,
            Self::SetTag(id, tag) => host.set_tag(id, tag)?,
            Self::SetPlayers(count, at) => {
                host.set_players((0..count).map(|id| Player::new(id, at)))
            }
            Self::SetBounds(max) => host.set_bounds([-100.0, -100.0], max)?,
            Self::Scroll([x, y]) => host.set_bounds([x, y], [x + 800.0, y + 600.0])?,
            Self::SetSetting(value) => host.set_setting(SETTING, json!(value))?,
            Self::StartStage => return Ok(format!("{:?}", host.start_stage(STAGE, json!(null))?)),
            Self::StopStage => {
                let oldest = host.stages().next().map(|(id, _)| id);
                return Ok(format!("{:?}", oldest.map(|id| host.stop_stage(id))));
            }
            Self::Shoot(id, at) => {
                host.set_radius(id, 60.0)?;
                let shot = json!({ "team": "player", "radius": 9, "damage": 30, "life": 2 });
                let shot = host.bullet_kind(shot)?;
                host.fire(&shot, Volley::at(at).count(12).speed(900.0).source(5))?;
            }
            Self::Bomb(at) => {
                return Ok(host.cancel_bullets(&Selector::all().within(at, 300.0)).to_string());
            }
            Self::Send(id, Deed(name, target)) => host.send(id, name, json!(target))?,
            Self::Script(id, Deed(name, target)) => {
                return Ok(host.call(id, "act", &[json!(name), json!(target)])?.to_string());
            }
            Self::Function(id, Deed(name, target)) => {
                let args = [json!({ "$entity": id }), json!(name), json!(target)];
                return Ok(host.call_function("m:order", json!({}), &args)?.to_string());
            }
            Self::Resume(id) => host.resume(id)?,
            Self::Edit(path, number) => {
                assert!(FILES[path].contains("1000"), "{path} has nothing to edit");
                reload(host, setup, path, &FILES[path].replace("1000", &number.to_string()))?;
            }
            Self::Break(path, start) => {
                let good = read(setup, path);
                reload(host, setup, path, &format!("{start} {good}"))?;
                // The host may accept any text for a file that it has not run.
                setup.assets.insert(path, good);
                host.reload(path)?;
            }
            Self::Clear => host.clear(),
        }
        Ok(String::new())
    }
}

/// Puts the old text back if the host refuses the new, so that a twin reads the code that it runs.
fn reload(host: &mut ScriptHost, setup: &Setup, path: &str, text: &str) -> Result<()> {
    let old = read(setup, path);
    setup.assets.insert(path, text);
    host.reload(path).inspect_err(|_| setup.assets.insert(path, old))
}

fn read(setup: &Setup, path: &str) -> String {
    String::from_utf8(setup.assets.read(path, usize::MAX).unwrap()).unwrap()
}
