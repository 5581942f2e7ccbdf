//! Converts between the live types and the current format.
//!
//! Each conversion names every field and variant on both sides, so a new one does not compile
//! until it is given a place in the format or listed as `unsaved`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use glam::Vec2;
use rand_pcg::Pcg32;

use super::format;
use super::tables::Tables;
use crate::content::level::{Definition, Formation, PatternParams, Shape};
use crate::pattern::{Phase, Progress, SharedPattern};
use crate::scripting::bind::Mirror;
use crate::scripting::component::{Instance, Role};
use crate::scripting::graph::Step;
use crate::scripting::task::{PhaseChange, SavedPhase};
use crate::types::json::compact::{self, Token};
use crate::world::{
    Clock, FrameProgress, Life, Message, Owner, OwnerState, PendingSpawn, Request, Schedule,
    TimeKey, TimeQueue,
};
use crate::{
    Action, EntityId, Fire, FrameId, Info, Json, Name, PatternKind, PatternMovement, Player, State,
};

/// A live type whose saved form is `S`. `C` is [`Tables`] if that refers to shared values.
///
/// Loading cannot fail. What a forged save could get wrong is for `SaveData::check` to refuse.
pub(super) trait Convert<S, C> {
    fn save(&self, context: &mut C) -> S;
    fn load(saved: &S, context: &C) -> Self;
}

/// The saved form of a value that refers to nothing in the [`Tables`].
pub(super) fn to_saved<L: Convert<S, ()>, S>(live: &L) -> S {
    live.save(&mut ())
}

/// The inverse of [`to_saved`].
pub(super) fn to_live<L: Convert<S, ()>, S>(saved: &S) -> L {
    L::load(saved, &())
}

/// Converts structs field by field. `in Tables` marks one that refers to shared values.
macro_rules! structs {
    ($($live:ident as $saved:ident $(in $tables:ident)? {
        $($field:ident),* $(; unsaved $($unsaved:ident),*)?
    })*) => {$(
        implement!($live as $saved $(in $tables)? {
            |Self { $($field,)* $($($unsaved: _,)*)? }, context| {
                format::$saved { $($field: Convert::save($field, context)),* }
            },
            |format::$saved { $($field),* }, context| Self {
                $($field: Convert::load($field, context),)*
                $($($unsaved: Default::default(),)*)?
            }
        });
    )*};
}

/// Converts enums variant by variant.
macro_rules! enums {
    ($($live:ident as $saved:ident $(in $tables:ident)? {
        $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),*
    })*) => {$(
        implement!($live as $saved $(in $tables)? {
            |live, _context| match live {$(
                Self::$variant $(($($item),*))? $({ $($field),* })? => format::$saved::$variant
                    $(($(Convert::save($item, _context)),*))?
                    $({ $($field: Convert::save($field, _context)),* })?,
            )*},
            |saved, _context| match saved {$(
                format::$saved::$variant $(($($item),*))? $({ $($field),* })? => Self::$variant
                    $(($(Convert::load($item, _context)),*))?
                    $({ $($field: Convert::load($field, _context)),* })?,
            )*}
        });
    )*};
}

/// Implements [`Convert`] from a function for each direction.
macro_rules! implement {
    ($live:ident as $saved:ident in $tables:ident { $save:expr, $load:expr }) => {
        implement!(impl<> $live, format::$saved, $tables, $save, $load);
    };
    ($live:ident as $saved:ident { $save:expr, $load:expr }) => {
        implement!(impl<C> $live, format::$saved, C, $save, $load);
    };
    (impl<$($generic:ident)?> $live:ty, $saved:ty, $context:ty, $save:expr, $load:expr) => {
        impl<$($generic)?> Convert<$saved, $context> for $live {
            fn save(&self, context: &mut $context) -> $saved {
                let save: fn(&Self, &mut $context) -> $saved = $save;
                save(self, context)
            }

            fn load(saved: &$saved, context: &$context) -> Self {
                let load: fn(&$saved, &$context) -> Self = $load;
                load(saved, context)
            }
        }
    };
}

/// Converts a type that is one value: `Live as Saved: to saved, to live;`.
macro_rules! values {
    ($($live:ty as $saved:ty: |$from:ident| $save:expr, |$to:ident| $load:expr;)*) => {$(
        implement!(impl<C> $live, $saved, C, |$from, _| $save, |$to, _| $load);
    )*};
    ($($same:ty),*) => {
        values! { $($same as $same: |live| *live, |saved| *saved;)* }
    };
}

pub(super) use {enums, implement, structs, values};

structs! {
    Clock as Clock { now, ticks, dt, frame_start }
    Player as Player { id, position, velocity, alive, hit_radius, graze_radius }
    State as State { position, velocity, rotation, health, max_health }
    Info as Info in Tables {
        kind, parent, params, data, components, tag, sprite, animation, boss_bar, phase
    }
    OwnerState as OwnerState { seed, random, births; unsaved usage }

    PendingSpawn as PendingSpawn in Tables { id, definition, seed, typed_params }
    Message as Message { from, to, name, data, has_typed_keys, weight }

    Schedule as Schedule in Tables { spawns, spawns_added, frames, frames_started }
    FrameProgress as FrameProgress { waiting, alive, finished }
    Definition as Definition in Tables {
        kind, spawn_time, position, velocity, rotation, health, tag, script, group, params, pattern,
        pattern_params, data, fire, bullet, formation, components, entity_data, observers, in_world, phase, parts,
        follows_bounds, despawns_outside; unsaved conditions
    }
    Fire as Fire { every, speed, count }
    Formation as Formation { shape, count, spacing; unsaved delay, turn }
    PatternParams as PatternParams in Tables {
        base_dir, speed, amplitude, frequency, radius, threshold, waypoints
    }
    PatternMovement as PatternMovement {
        kind, base_dir, speed, amplitude, frequency, radius, threshold, progress; unsaved waypoints
    }
    SharedPattern as SharedPattern in Tables { pattern, waypoints }
    Progress as PatternProgress { phase, waypoint, target, centre }

    Instance as Instance { name, role, version, destroyed }
    Mirror as Mirror { motion, vitals }
    SavedPhase as SavedPhase { current, pending, own_vitals }
}

enums! {
    Life as Life { Pending, Alive, Leaving, Ending }
    Owner as Owner { Host, Entity(id), File(seed), Service(seed) }
    Request as Request in Tables { Spawn(pending), Despawn(id), Die(id), Act(id, action) }
    Action as Action {
        SpawnBullet { position, velocity, data },
        SpawnEnemy { kind, position, params, data, health },
        SpawnPowerup { position, kind },
        SpawnExplosion { position, size },
        PlaySound { sound },
        ShakeScreen { intensity, duration },
        SetSprite { target, name },
        SetAnimation { target, name },
        FlashSprite { target, duration },
        AddScore { points, source },
        SetBossHealthBar { target },
        HideBossHealthBar {},
        Custom { name, args }
    }

    Shape as Shape { Line, Column, V, Diamond, Circle }
    PatternKind as PatternKind {
        Straight, SineHorizontal, SineVertical, ZigZagHorizontal, ZigZagVertical, Wave, Waypoints,
        FollowPlayer, Circular
    }

    Step as Step { Int(key), Float(bits), Bool(key), Text(key), Metatable, Variable(name), Held(place) }
    Role as Role { Component(entity), Controller, Service(file) }
    PhaseChange as PhaseChange { Check, Next(time), GoTo(name), Restart }
}

values!(bool, u32, u64, i64, usize, f32, f64);

values! {
    Vec2 as format::Point: |point| point.to_array(), |point| Vec2::from(*point);
    EntityId as u64: |id| id.to_bits(), |bits| EntityId::from_bits(*bits);
    FrameId as u64: |id| id.0, |bits| FrameId(*bits);
    TimeKey as u64: |time| time.0, |bits| TimeKey(*bits);
    Phase as u64: |phase| phase.0, |bits| Phase(*bits);
    Name as String: |name| name.as_str().into(), |text| text.into();
    String as String: |text| text.clone(), |text| text.clone();
    Box<str> as String: |text| text.to_string(), |text| text.as_str().into();
    Box<[u8]> as Vec<u8>: |bytes| bytes.to_vec(), |bytes| bytes.as_slice().into();
    Json as format::Json: |json| write_json(json), |json| read_json(json).unwrap_or_default();
    // The generator shows its state only to serde. The fixtures' tests fail if that layout changes.
    Pcg32 as format::Random:
        |random| {
            let (state, increment) = recode(random);
            format::Random { state, increment }
        },
        |random| recode(&(random.state, random.increment | 1));
}

/// Reads two integers as another type that serde sees as two integers.
fn recode<T: serde::de::DeserializeOwned>(pair: &impl serde::Serialize) -> T {
    postcard::to_slice(pair, &mut [0; 20])
        .and_then(|bytes| postcard::from_bytes(bytes))
        .expect("a generator is two integers")
}

fn write_json(json: &Json) -> format::Json {
    let token = |token| match token {
        Token::Null => format::Token::Null,
        Token::Bool(flag) => format::Token::Bool(flag),
        Token::Unsigned(number) => format::Token::Unsigned(number),
        Token::Signed(number) => format::Token::Signed(number),
        Token::Float(number) => format::Token::Float(number),
        Token::String(text) => format::Token::String(text.into()),
        Token::Array(len) => format::Token::Array(len),
        Token::Object(len) => format::Token::Object(len),
    };
    compact::flatten(&json.value()).into_iter().map(token).collect()
}

/// None if the tokens are not one value, or nest too deeply.
pub(super) fn read_json(tokens: &[format::Token]) -> Option<Json> {
    let tokens = tokens.iter().map(|token| match *token {
        format::Token::Null => Token::Null,
        format::Token::Bool(flag) => Token::Bool(flag),
        format::Token::Unsigned(number) => Token::Unsigned(number),
        format::Token::Signed(number) => Token::Signed(number),
        format::Token::Float(number) => Token::Float(number),
        format::Token::String(ref text) => Token::String(text.into()),
        format::Token::Array(len) => Token::Array(len),
        format::Token::Object(len) => Token::Object(len),
    });
    compact::rebuild(tokens).map(Json::from)
}

impl<L: Convert<S, C>, S, C> Convert<Option<S>, C> for Option<L> {
    fn save(&self, context: &mut C) -> Option<S> {
        self.as_ref().map(|live| live.save(context))
    }

    fn load(saved: &Option<S>, context: &C) -> Self {
        saved.as_ref().map(|saved| L::load(saved, context))
    }
}

impl<L: Convert<S, C>, S, C> Convert<Box<S>, C> for Box<L> {
    fn save(&self, context: &mut C) -> Box<S> {
        Box::new(L::save(self, context))
    }

    fn load(saved: &Box<S>, context: &C) -> Self {
        Box::new(L::load(saved, context))
    }
}

impl<L: Convert<S, C>, S, C, const N: usize> Convert<[S; N], C> for [L; N] {
    fn save(&self, context: &mut C) -> [S; N] {
        self.each_ref().map(|live| live.save(context))
    }

    fn load(saved: &[S; N], context: &C) -> Self {
        saved.each_ref().map(|saved| L::load(saved, context))
    }
}

impl<L: Convert<S, C>, M: Convert<T, C>, S, T, C> Convert<(S, T), C> for (L, M) {
    fn save(&self, context: &mut C) -> (S, T) {
        (self.0.save(context), self.1.save(context))
    }

    fn load(saved: &(S, T), context: &C) -> Self {
        (L::load(&saved.0, context), M::load(&saved.1, context))
    }
}

impl<L: Convert<S, C>, S, C> Convert<Vec<S>, C> for Vec<L> {
    fn save(&self, context: &mut C) -> Vec<S> {
        self.iter().map(|live| live.save(context)).collect()
    }

    fn load(saved: &Vec<S>, context: &C) -> Self {
        saved.iter().map(|saved| L::load(saved, context)).collect()
    }
}

impl<L: Convert<S, C>, S, C> Convert<Vec<S>, C> for VecDeque<L> {
    fn save(&self, context: &mut C) -> Vec<S> {
        self.iter().map(|live| live.save(context)).collect()
    }

    fn load(saved: &Vec<S>, context: &C) -> Self {
        Vec::load(saved, context).into()
    }
}

impl<L: Convert<S, C> + Ord, S, C> Convert<Vec<S>, C> for BTreeSet<L> {
    fn save(&self, context: &mut C) -> Vec<S> {
        self.iter().map(|live| live.save(context)).collect()
    }

    fn load(saved: &Vec<S>, context: &C) -> Self {
        Self::from_iter(Vec::load(saved, context))
    }
}

impl<K, V, S, T, C> Convert<Vec<(S, T)>, C> for BTreeMap<K, V>
where
    K: Convert<S, C> + Ord,
    V: Convert<T, C>,
{
    fn save(&self, context: &mut C) -> Vec<(S, T)> {
        self.iter().map(|(key, value)| (key.save(context), value.save(context))).collect()
    }

    fn load(saved: &Vec<(S, T)>, context: &C) -> Self {
        saved.iter().map(|pair| <(K, V)>::load(pair, context)).collect()
    }
}

impl<K, V, S, T, C> Convert<Vec<((u64, S), T)>, C> for TimeQueue<K, V>
where
    K: Convert<S, C> + Ord + Copy,
    V: Convert<T, C>,
{
    fn save(&self, context: &mut C) -> Vec<((u64, S), T)> {
        let entries = self.sorted().into_iter();
        entries.map(|(when, value)| (when.save(context), value.save(context))).collect()
    }

    fn load(saved: &Vec<((u64, S), T)>, context: &C) -> Self {
        saved.iter().map(|entry| Convert::load(entry, context)).collect()
    }
}
