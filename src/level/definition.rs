//! What is known about an enemy before it spawns, and how an entry combines with its kind.

use glam::Vec2;
use serde_json::{Map, Value};

use super::{Fire, Formation, PatternParams};
use crate::{Json, Name, PatternMovement};

/// A level entry, a kind or a [`Spawn`](super::Spawn). `None`, null and a tag of 0 mean "not given".
///
/// Call [`over`](Self::over) before `shifted` and `members`, which must see the kind's position and
/// waypoints.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Definition {
    pub kind: Option<Name>,
    pub spawn_time: Option<f64>,
    pub position: Option<Vec2>,
    pub velocity: Option<Vec2>,
    pub rotation: Option<f32>,
    pub health: Option<f32>,
    pub tag: u64,
    pub script: Option<Name>,
    pub group: Option<Name>,
    pub params: Json,
    pub pattern: Option<PatternMovement>,
    pub pattern_params: PatternParams,
    pub data: Json,
    pub fire: Option<Fire>,
    pub formation: Option<Formation>,
    pub components: Json,
    pub entity_data: Json,
    pub observers: Vec<Name>,
    /// `create_entity` made it, so it lives with the components even if it has none.
    pub in_world: bool,
}

impl Definition {
    /// This entry, with what it leaves out taken from `kind`.
    pub fn over(mut self, kind: &Self) -> Self {
        // An entry that chooses one behaviour takes nothing of the other.
        let (has_script, has_pattern) = (self.script.is_some(), self.pattern.is_some());
        if !has_script {
            self.pattern = self.pattern.or_else(|| kind.pattern.clone());
            self.pattern_params = self.pattern_params.over(&kind.pattern_params);
        }
        if !has_pattern {
            self.script = self.script.or_else(|| kind.script.clone());
            self.group = self.group.or_else(|| kind.group.clone());
        }
        Self {
            kind: self.kind.or_else(|| kind.kind.clone()),
            spawn_time: self.spawn_time.or(kind.spawn_time),
            position: self.position.or(kind.position),
            velocity: self.velocity.or(kind.velocity),
            rotation: self.rotation.or(kind.rotation),
            health: self.health.or(kind.health),
            tag: if self.tag == 0 { kind.tag } else { self.tag },
            params: merged(self.params, &kind.params),
            data: merged(self.data, &kind.data),
            fire: self.fire.or(kind.fire),
            formation: self.formation.or(kind.formation),
            components: merged(self.components, &kind.components),
            entity_data: merged(self.entity_data, &kind.entity_data),
            observers: [&kind.observers[..], &self.observers].concat(),
            ..self
        }
    }

    /// The components that Lua implements. A name with no namespace is the game's own.
    pub fn lua_components(&self) -> impl Iterator<Item = &str> {
        let names =
            self.components.as_object().into_iter().flat_map(|components| components.keys());
        names.map(String::as_str).filter(|name| name.contains(':'))
    }

    /// The pattern with its overrides applied.
    pub fn movement(&self) -> Option<PatternMovement> {
        self.pattern.clone().map(|pattern| self.pattern_params.apply(pattern))
    }

    /// One definition for each member of the formation, or just this one.
    pub fn members(&self) -> impl Iterator<Item = Self> {
        // Bounded here too, since a save may hold any number.
        let count = self.formation.map_or(1, |formation| formation.count.min(Formation::MAX_COUNT));
        (0..count).map(move |index| {
            let mut member = self.clone();
            let Some(formation) = member.formation.take() else {
                return member;
            };
            member.set_param("formation_offset".into(), index.into());
            member.shifted(formation.offset(index))
        })
    }

    /// Moves the position, which is the origin if there was none, and the waypoints.
    pub fn shifted(mut self, offset: Vec2) -> Self {
        self.position = Some(self.position.unwrap_or_default() + offset);
        self.pattern.iter_mut().for_each(|pattern| pattern.translate(offset));
        for waypoint in self.pattern_params.waypoints.iter_mut().flatten() {
            *waypoint += offset;
        }
        self
    }

    pub(super) fn set_param(&mut self, key: String, value: Value) {
        match self.params.make_mut() {
            Value::Object(params) => drop(params.insert(key, value)),
            other => *other = Map::from_iter([(key, value)]).into(),
        }
    }
}

/// Objects merge key by key at every depth. Anything else in `entry` replaces the kind's.
fn merged(mut entry: Json, kind: &Json) -> Json {
    if entry.is_null() {
        return kind.clone();
    }
    if entry.is_object() && kind.is_object() {
        fill(entry.make_mut(), kind);
    }
    entry
}

fn fill(entry: &mut Value, kind: &Value) {
    let (Value::Object(entry), Value::Object(kind)) = (entry, kind) else {
        return;
    };
    for (key, default) in kind {
        match entry.get_mut(key) {
            Some(value) => fill(value, default),
            None => drop(entry.insert(key.clone(), default.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::assets::Cursor;
    use crate::{PatternKind, Spawn};

    fn read(value: Value) -> Definition {
        Definition::read(Cursor::bare("test", &value), &[]).unwrap()
    }

    fn drone() -> Definition {
        read(json!({
            "pattern": "Waypoints",
            "pattern_params": { "speed": 50, "threshold": 9, "waypoints": [[10, 20]] },
            "health": 30,
            "fire": { "every": 2 },
            "data": { "box": { "w": 8, "h": 8 }, "drops": [1, 2] },
            "script_params": { "a": 1, "b": 2.0 },
        }))
    }

    #[test]
    fn an_entry_overrides_its_kind_key_by_key() {
        let entry = read(json!({
            "health": 5,
            "pattern_params": { "speed": 75 },
            "data": { "box": { "w": 16 }, "drops": [3] },
            "script_params": { "b": 3 },
        }))
        .over(&drone());
        let movement = entry.movement().unwrap();
        assert_eq!(
            (movement.kind, movement.speed, movement.threshold),
            (PatternKind::Waypoints, 75.0, 9.0)
        );
        assert_eq!((entry.health, entry.fire), (Some(5.0), Some(Fire::every(2.0))));
        assert_eq!(*entry.data, json!({ "box": { "w": 16, "h": 8 }, "drops": [3] }));
        assert_eq!(*entry.params, json!({ "a": 1, "b": 3 }));
    }

    #[test]
    fn a_script_replaces_the_kinds_pattern_and_the_reverse() {
        let scripted = Spawn::script(r".\a.lua").group("swarm").0.over(&drone());
        assert_eq!(scripted.script.as_deref(), Some("a.lua"));
        assert!(scripted.pattern.is_none() && scripted.pattern_params.is_empty());
        let native = read(json!({ "pattern": "wave" })).over(&scripted);
        assert_eq!((native.script, native.group), (None, None));
    }

    #[test]
    fn a_pattern_from_rust_takes_no_parameter_from_the_kind() {
        let pattern = PatternMovement::new(PatternKind::Straight);
        let entry = Spawn::pattern(pattern.clone()).0.over(&drone());
        assert_eq!(entry.movement(), Some(pattern));
    }

    #[test]
    fn members_are_numbered_and_carry_their_waypoints_along() {
        let entry = read(
            json!({ "position": [1, 2], "formation": { "type": "Column", "count": 2, "spacing": 10 } }),
        );
        let entry = entry.over(&drone()).shifted(Vec2::new(100.0, 0.0));
        let members: Vec<_> = entry.members().collect();
        assert_eq!(members.len(), 2);
        assert_eq!(members[1].position, Some(Vec2::new(101.0, 7.0)));
        assert_eq!(members[1].movement().unwrap().waypoints, [Vec2::new(110.0, 25.0)]);
        assert_eq!(*members[1].params, json!({ "a": 1, "b": 2.0, "formation_offset": 1 }));
        assert_eq!(members[0].members().collect::<Vec<_>>(), members[..1]);
    }
}
