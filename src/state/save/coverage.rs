//! Checks that the fixtures of version 1 hold all that its release could write, and that the frozen
//! types still describe their bytes.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserializer, Serialize, forward_to_deserialize_any};
use serde_json::Value;

use super::ENVELOPE;
use super::v1::{Edit, Item, Node, Request, SaveData};

fn fixtures() -> [SaveData; 2] {
    ["save-v1", "save-v1-variants"].map(|folder| {
        let path = format!("{}/tests/fixtures/{folder}/game.save", env!("CARGO_MANIFEST_DIR"));
        let bytes = std::fs::read(path).unwrap();
        let (version, body) = ENVELOPE.open(&bytes).unwrap();
        let data = ENVELOPE.decode_body(body).unwrap();
        assert_eq!((version, &postcard::to_stdvec(&data).unwrap()[..]), (1, body));
        data
    })
}

/// A deserializer that only notes the name and variants of the enum that it is asked for.
#[derive(Default)]
struct Probe(&'static str, &'static [&'static str]);

impl<'de> Deserializer<'de> for &mut Probe {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("a probe has no value"))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self = Probe(name, variants);
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

/// Whether each variant has been seen, for each enum that has been.
#[derive(Default)]
struct Variants(BTreeMap<String, bool>);

impl Variants {
    fn note<'a, T: Serialize + DeserializeOwned + 'a>(
        &mut self,
        values: impl IntoIterator<Item = &'a T>,
    ) {
        let mut probe = Probe::default();
        assert!(T::deserialize(&mut probe).is_err() && !probe.1.is_empty());
        // Postcard starts a variant with its index.
        let index = |value| usize::from(postcard::to_stdvec(value).unwrap()[0]);
        let seen: BTreeSet<usize> = values.into_iter().map(index).collect();
        for (index, variant) in probe.1.iter().enumerate() {
            *self.0.entry(format!("{}::{variant}", probe.0)).or_default() |= seen.contains(&index);
        }
    }

    fn note_save(&mut self, data: &SaveData) {
        self.note(data.accounts.iter().map(|(owner, _)| owner));
        self.note(&data.requests);
        for entity in &data.entities {
            self.note([&entity.life]);
            self.note(entity.info.params.iter().chain(&entity.info.data));
            self.note(entity.pattern.iter().map(|pattern| &pattern.kind));
        }
        for (_, (_, entry)) in &data.schedule.spawns {
            self.note(entry.formation.iter().map(|formation| &formation.shape));
        }
        for request in &data.requests {
            if let Request::Act(_, action) = request {
                self.note([action]);
            }
        }
        for realm in &data.realms {
            let phases = realm.actors.iter().filter_map(|actor| actor.phase.as_ref());
            self.note(phases.filter_map(|phase| phase.pending.as_ref()));
            self.note(&realm.graph.nodes);
            self.note(&realm.edits);
            for node in &realm.graph.nodes {
                match node {
                    Node::Table(contents) | Node::Entity { contents, .. } => {
                        self.note::<Item>(contents.entries.iter().map(|(_, value)| value));
                    }
                    Node::Instance { instance, .. } => self.note([&instance.role]),
                    Node::Named { step, .. } => self.note([step]),
                    _ => {}
                }
            }
            for edit in &realm.edits {
                match edit {
                    Edit::Field { value, .. } => self.note([value]),
                    Edit::Clear { keys, .. } => self.note([keys]),
                    _ => {}
                }
            }
        }
    }
}

#[test]
fn fixtures_hold_every_variant_that_the_release_could_write() {
    let mut variants = Variants::default();
    fixtures().iter().for_each(|data| variants.note_save(data));
    let enums: BTreeSet<_> = variants.0.keys().filter_map(|name| name.split(':').next()).collect();
    let sources = [
        include_str!("v1/mod.rs"),
        include_str!("v1/level.rs"),
        include_str!("v1/realm.rs"),
        include_str!("v1/world.rs"),
    ];
    assert_eq!(enums.len(), sources.concat().matches("pub enum ").count(), "{enums:?}");

    let missing: Vec<_> =
        variants.0.iter().filter(|(_, seen)| !**seen).map(|(name, _)| name).collect();
    let never_written = [
        // Only an action on a pending entity waits in a save, and these have no target.
        "Action::AddScore",
        "Action::Custom",
        "Action::HideBossHealthBar",
        "Action::PlaySound",
        "Action::ShakeScreen",
        "Action::SpawnBullet",
        "Action::SpawnEnemy",
        "Action::SpawnExplosion",
        "Action::SpawnPowerup",
        // Fields are edited one by one, and never cleared.
        "KeyClass::Fields",
        // It lasts only while the entity's last callbacks run.
        "Life::Ending",
    ];
    assert_eq!(missing, never_written);
}

/// Notes whether each field has been seen with a value. A struct goes by the names of its fields.
fn note_fields(value: &Value, filled: &mut BTreeMap<String, bool>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| note_fields(item, filled)),
        Value::Object(fields) => {
            let all: Vec<_> = fields.keys().collect();
            for (name, field) in fields {
                let is_empty = field.is_null() || field.as_array().is_some_and(Vec::is_empty);
                *filled.entry(format!("{name} of {all:?}")).or_default() |= !is_empty;
                note_fields(field, filled);
            }
        }
        _ => {}
    }
}

#[test]
fn fixtures_fill_every_optional_field_and_list() {
    let mut filled = BTreeMap::new();
    note_fields(&serde_json::to_value(fixtures()).unwrap(), &mut filled);
    assert!(filled.len() > 150, "{}", filled.len());
    filled.retain(|_, is_filled| !*is_filled);
    assert_eq!(filled, BTreeMap::new());
}
