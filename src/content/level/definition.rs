//! What is known about an enemy before it spawns, and how an entry combines with its kind.

use std::sync::OnceLock;

use glam::Vec2;
use serde_json::{Map, Value, json};

use super::{Fire, Formation, Observers, PatternParams};
use crate::pattern::SharedPattern;
use crate::{Json, Name, PatternMovement};

/// A level entry, a kind or a [`Spawn`](super::Spawn). `None`, null and a tag of 0 mean "not given".
///
/// Call [`over`](Self::over) before `shifted` and `members`, which must see the kind's position and
/// waypoints. None of the three copies any JSON or list, and nor does a clone.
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
    /// Its waypoints are in `pattern_params`.
    pub pattern: Option<PatternMovement>,
    pub pattern_params: PatternParams,
    pub data: Json,
    pub fire: Option<Fire>,
    /// The kind of native bullet that it fires.
    pub bullet: Option<Name>,
    pub formation: Option<Formation>,
    pub components: Json,
    pub entity_data: Json,
    pub observers: Observers,
    /// `create_entity` made it, so it lives with the components even if it has none.
    pub in_world: bool,
    /// The phase that it starts in.
    pub phase: Option<Name>,
    /// Its `if_setting`.
    pub conditions: Json,
    /// The list as it is written, which has been checked.
    pub parts: Json,
    pub follows_bounds: Option<bool>,
    pub despawns_outside: Option<bool>,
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
            params: self.params.over(&kind.params),
            data: self.data.over(&kind.data),
            fire: self.fire.or(kind.fire),
            bullet: self.bullet.or_else(|| kind.bullet.clone().filter(|_| self.fire.is_none())),
            formation: self.formation.or(kind.formation),
            components: self.components.over(&kind.components),
            entity_data: self.entity_data.over(&kind.entity_data),
            observers: self.observers.after(&kind.observers),
            phase: self.phase.or_else(|| kind.phase.clone()),
            conditions: self.conditions.over(&kind.conditions),
            parts: if self.parts.is_null() { kind.parts.clone() } else { self.parts },
            follows_bounds: self.follows_bounds.or(kind.follows_bounds),
            despawns_outside: self.despawns_outside.or(kind.despawns_outside),
            ..self
        }
    }

    /// Whether any of its JSON nests more than `depth` deep.
    pub fn nests_deeper(&self, depth: usize) -> bool {
        [&self.params, &self.data, &self.components, &self.entity_data]
            .iter()
            .any(|json| json.nests_deeper(depth))
    }

    /// The components that Lua implements. A name with no namespace is the game's own.
    pub fn lua_components(&self) -> impl Iterator<Item = &str> {
        self.components.keys().filter(|name| name.contains(':'))
    }

    /// The pattern with its overrides applied.
    pub fn movement(&self) -> Option<SharedPattern> {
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
            member.params = formation_offset(index as usize).over(&member.params);
            member.shifted(formation.offset(index))
        })
    }

    /// Moves the position, which is the origin if there was none, and the waypoints.
    pub fn shifted(mut self, offset: Vec2) -> Self {
        self.position = Some(self.position.unwrap_or_default() + offset);
        self.pattern.iter_mut().for_each(|pattern| pattern.translate(offset));
        self.pattern_params.waypoints.iter_mut().for_each(|waypoints| waypoints.shift(offset));
        self
    }

    pub(super) fn set_param(&mut self, key: String, value: Value) {
        match self.params.make_mut() {
            Value::Object(params) => drop(params.insert(key, value)),
            other => *other = Map::from_iter([(key, value)]).into(),
        }
    }
}

/// The params `{"formation_offset": index}`, which all formations share.
fn formation_offset(index: usize) -> Json {
    const COUNT: usize = Formation::MAX_COUNT as usize;
    static ALL: [OnceLock<Json>; COUNT] = [const { OnceLock::new() }; COUNT];
    ALL[index].get_or_init(|| json!({ "formation_offset": index }).into()).clone()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::content::assets::Cursor;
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
        let movement = entry.movement().unwrap().expand();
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
        assert_eq!(entry.movement(), Some(pattern.into()));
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
        assert_eq!(members[1].movement().unwrap().expand().waypoints, [Vec2::new(110.0, 25.0)]);
        assert_eq!(*members[1].params, json!({ "a": 1, "b": 2.0, "formation_offset": 1 }));
        assert_eq!(members[0].members().collect::<Vec<_>>(), members[..1]);
    }
}
