//! Reading a level entry or a kind from JSON.

use serde_json::{Map, Value};

use super::keys::{game_fields, misspelt_keys};
use super::validate::UNUSED_PATTERN_PARAMS;
use super::{Definition, Fire, Formation, PatternParams, condition, parts};
use crate::content::assets::{Cursor, clean_path};
use crate::{FileError, Json, Name, PatternKind, PatternMovement};

type Read<T> = Result<T, FileError>;

const KEYS: &[&str] = &[
    "type",
    "tag",
    "spawn_time",
    "spawn_delay",
    "position",
    "velocity",
    "rotation",
    "health",
    "script",
    "script_params",
    "group",
    "pattern",
    "pattern_params",
    "data",
    "fire",
    "formation",
    "components",
    "entity_data",
    "observers",
];

/// Games may have used keys like these for themselves, so a near miss or a value of another shape is no
/// error, and they stay in `data` too. So do `follow_bounds` and `despawn_outside`.
const SHARED_KEYS: &[&str] = &["if_setting", "parts"];

const ADVICE: &str = "If it is the game's own, put it inside \"data\"";

impl Definition {
    /// The mistake in each of an enemy's keys, where [`read`](Self::read) stops at the first.
    pub fn mistakes(at: Cursor<'_>, other_keys: &[&str]) -> Vec<FileError> {
        const MAX_MISSPELT: usize = 32;
        let ours = [KEYS, other_keys].concat();
        let mut found: Vec<_> = misspelt_keys(at, &ours, ADVICE).take(MAX_MISSPELT).collect();
        for &key in KEYS.iter().chain(SHARED_KEYS) {
            let Some(at) = at.get(key) else { continue };
            found.extend(match key {
                "type" | "tag" | "group" => name(at).err(),
                "spawn_time" | "spawn_delay" => seconds(at).err(),
                "position" | "velocity" => at.point().err(),
                "rotation" => at.f32().err(),
                "health" => health(at).err(),
                "script" => script(at).err(),
                "script_params" | "components" | "entity_data" => at.object().err(),
                "pattern" => pattern(at).err(),
                "pattern_params" => PatternParams::read(at).err(),
                "fire" => Fire::read(at).err(),
                "formation" => Formation::read(at).err(),
                "if_setting" => condition::read(at).err(),
                "parts" => parts::check(at).err(),

                _ => None,
            });
        }
        found
    }

    /// A warning for each key that looks like one of ours, but is left to the game for its name or its shape.
    pub fn ignored_keys(at: Cursor<'_>) -> Vec<FileError> {
        const FLAGS: [&str; 2] = ["follow_bounds", "despawn_outside"];
        let is_unattached = |parts: &Cursor<'_>| {
            let has_type =
                parts.items().is_ok_and(|mut items| items.any(|item| item.get("type").is_some()));
            has_type && matches!(parts::check(*parts), Ok(None))
        };
        let flags = FLAGS.iter().filter_map(|key| at.get(key)?.bool().err());
        let test = at.get("if_setting").and_then(|test| test.object().err());
        let parts = at
            .get("parts")
            .filter(is_unattached)
            .map(|parts| parts.error("has no part with an \"attach\" object"));
        let ignored = flags.chain(test).chain(parts).map(|error| FileError {
            message: format!("is left to the game, since it {}", error.message),
            ..error
        });
        // "ports" and "party" are too likely to be the game's.
        let misspelt = misspelt_keys(at, &[FLAGS[0], FLAGS[1], "if_setting"], ADVICE)
            .take(3)
            .collect::<Vec<_>>();
        ignored.chain(misspelt).collect()
    }

    /// Reads an enemy's keys. The caller reads `other_keys` itself: they stay out of `data`, and
    /// their near misses are errors too.
    pub fn read(at: Cursor<'_>, other_keys: &[&str]) -> Read<Self> {
        let loose = game_fields(at, &[KEYS, other_keys].concat(), ADVICE)?;
        let definition = Self {
            kind: at.either("type", "tag")?.map(name).transpose()?,
            spawn_time: at.either("spawn_time", "spawn_delay")?.map(seconds).transpose()?,
            position: at.optional("position", Cursor::point)?,
            velocity: at.optional("velocity", Cursor::point)?,
            rotation: at.optional("rotation", Cursor::f32)?,
            health: at.optional("health", health)?,
            tag: 0,
            script: at.optional("script", script)?,
            group: at.optional("group", name)?,
            params: at.optional("script_params", object)?.unwrap_or_default(),
            pattern: at.optional("pattern", pattern)?,
            pattern_params: at.optional("pattern_params", PatternParams::read)?.unwrap_or_default(),
            data: data(at, loose)?,
            fire: at.optional("fire", Fire::read)?,
            bullet: at.get("fire").and_then(|fire| fire.get("kind")).map(name).transpose()?,
            formation: at.optional("formation", Formation::read)?,
            components: at.optional("components", object)?.unwrap_or_default(),
            entity_data: at.optional("entity_data", object)?.unwrap_or_default(),
            observers: at
                .optional("observers", |at| at.items()?.map(name).collect())?
                .unwrap_or_default(),
            in_world: false,
            phase: None,
            conditions: at.optional("if_setting", condition::read)?.unwrap_or_default(),
            parts: at.optional("parts", parts::check)?.flatten().unwrap_or_default(),
            follows_bounds: at.get("follow_bounds").and_then(|at| at.value().as_bool()),
            despawns_outside: at.get("despawn_outside").and_then(|at| at.value().as_bool()),
        };
        if definition.script.is_some() {
            if let Some(pattern) = at.get("pattern") {
                return Err(pattern.error("cannot be given together with \"script\"; remove one"));
            }
            if !definition.pattern_params.is_empty() {
                return Err(at.require("pattern_params")?.error(UNUSED_PATTERN_PARAMS));
            }
        }
        Ok(definition)
    }
}

fn name(at: Cursor<'_>) -> Read<Name> {
    match at.str()? {
        "" => Err(at.error("must not be empty")),
        // "crab " would find no kind file, and pass for a kind of the game's own.
        text if text.trim() != text => Err(at.expected("a name with no space around it")),
        text => Ok(text.into()),
    }
}

fn health(at: Cursor<'_>) -> Read<f32> {
    at.f32_where("above 0", |health| health > 0.0)
}

fn seconds(at: Cursor<'_>) -> Read<f64> {
    let seconds = at.f64()?;
    if seconds < 0.0 {
        return Err(at.expected("0 or more"));
    }
    Ok(seconds)
}

fn script(at: Cursor<'_>) -> Read<Name> {
    let path = name(at)?;
    // In "scripts\boss.lua", JSON reads `\b` as a backspace.
    if path.contains(char::is_control) {
        return Err(at.error(r"a single `\` starts an escape in JSON; write `/` between folders"));
    }
    match clean_path(&path) {
        Ok(path) if path.is_empty() => Err(at.expected("the path of a Lua file")),
        cleaned => cleaned.map_err(|error| at.error(error.message)),
    }
}

fn pattern(at: Cursor<'_>) -> Read<PatternMovement> {
    let kind = PatternKind::from_name(at.str()?).map_err(|why| at.error(why))?;
    Ok(PatternMovement::new(kind))
}

fn object(at: Cursor<'_>) -> Read<Json> {
    Ok(Value::Object(at.object()?.clone()).into())
}

/// The enemy's `data`, joined by the game's keys that stood beside ours.
fn data(enemy: Cursor<'_>, mut loose: Map<String, Value>) -> Read<Json> {
    let data = enemy.get("data");
    let Some(first) = loose.keys().next() else {
        return Ok(data.map(|data| data.value().clone().into()).unwrap_or_default());
    };
    if let Some(data) = data {
        if !data.value().is_object() {
            return Err(
                data.expected(format_args!("an object, to take in the game's key {first:?}"))
            );
        }
        for (key, at) in data.fields()? {
            if loose.insert(key.into(), at.value().clone()).is_some() {
                return Err(at.error("is also given outside \"data\"; remove one"));
            }
        }
    }
    Ok(Value::Object(loose).into())
}

#[cfg(test)]
mod tests {
    use glam::Vec2;
    use serde_json::json;

    use super::*;
    use crate::Spawn;
    use crate::content::assets::Document;
    use crate::types::limits::Limits;

    fn kind(text: &str) -> Definition {
        let document = Document::parse("a.json".into(), text.as_bytes(), &Limits::default());
        Definition::read(document.unwrap().root(), &[]).unwrap()
    }

    #[test]
    fn a_file_and_a_spawn_describe_the_same_enemy() {
        let read = kind(
            r#"{ "tag": "crab", "script": "scripts\\crab.lua", "group": "reef", "health": 40, "pattern": null,
                 "position": {"x": 1, "y": 2}, "velocity": [3, 4], "rotation": 90,
                 "script_params": {"legs": 8, "speed": 2.0}, "fire": {"every": 2, "speed": 90, "count": 3.0},
                 "sprite": "crab.png", "animation": "walk", "tags": [], "data": {"score": 10} }"#,
        );
        let built = Spawn::script("scripts/crab.lua")
            .named("crab")
            .group("reef")
            .health(40.0)
            .at([1.0, 2.0])
            .velocity([3.0, 4.0])
            .rotation(90.0)
            .param("legs", 8)
            .param("speed", 2.0)
            .fire(Fire::every(2.0).speed(90.0).count(3))
            .data(json!({ "sprite": "crab.png", "animation": "walk", "tags": [], "score": 10 }));
        assert_eq!(read, built.0);
    }

    #[test]
    fn pattern_params_take_a_point_or_one_number() {
        let read = kind(
            r#"{ "pattern": "zig-zag vertical", "spawn_delay": 0.1, "script_params": {"for_the_game": 1},
                 "pattern_params": {"amplitude": 30, "frequency": [1, 2], "base_dir": [0, 1], "radius": 7} }"#,
        );
        let mut expected = PatternMovement::new(PatternKind::ZigZagVertical);
        expected.amplitude = Vec2::splat(30.0);
        expected.frequency = Vec2::new(1.0, 2.0);
        expected.base_dir = Vec2::Y;
        expected.radius = 7.0;
        assert_eq!((read.movement(), read.spawn_time), (Some(expected.into()), Some(0.1)));
    }
}
