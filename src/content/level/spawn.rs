//! The game's description of an enemy.

use glam::Vec2;
use serde_json::Value;

use super::{Definition, Fire, PatternParams};
use crate::content::assets::clean_path;
use crate::pattern::SharedPattern;
use crate::{Json, Name, PatternMovement};

/// Describes an enemy to spawn, or the defaults of a kind.
///
/// What it leaves unset comes from its kind, if it has one. Building it never fails: the host
/// checks the values when it uses them.
///
/// ```
/// use script_host::Spawn;
///
/// let boss = Spawn::script("scripts/enemies/boss_crab.lua")
///     .at([700.0, 300.0])
///     .health(500.0)
///     .param("phase2_speed", 200.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use = "a `Spawn` does nothing until it is given to the host"]
pub struct Spawn(pub(crate) Definition);

impl Spawn {
    /// An enemy that runs the Lua file at `path`, from the asset root.
    pub fn script(path: impl AsRef<str>) -> Self {
        let path = path.as_ref();
        // A path that cannot be cleaned is kept for `validate` to refuse.
        let script = Some(clean_path(path).unwrap_or_else(|_| path.into()));
        Self(Definition { script, ..Definition::default() })
    }

    /// An enemy that native code moves. It takes no pattern parameter from a kind.
    pub fn pattern(pattern: PatternMovement) -> Self {
        let shared = SharedPattern::from(pattern);
        Self(Definition {
            pattern_params: PatternParams::all_of(&shared),
            pattern: Some(shared.pattern),
            ..Definition::default()
        })
    }

    /// An enemy of a kind that is registered on the builder or defined in
    /// `scripts/enemies/<name>.json`.
    pub fn kind(name: impl Into<Name>) -> Self {
        Self(Definition::default()).named(name)
    }

    /// Gives a script or pattern enemy a kind, which names it in events and supplies its defaults.
    pub fn named(mut self, kind: impl Into<Name>) -> Self {
        self.0.kind = Some(kind.into());
        self
    }

    /// The path of the script that it names itself, from the asset root.
    pub fn script_path(&self) -> Option<&str> {
        self.0.script.as_deref()
    }

    /// Sets where it starts. The default is the origin.
    pub fn at(mut self, position: impl Into<Vec2>) -> Self {
        self.0.position = Some(position.into());
        self
    }

    /// Sets its starting velocity, in pixels per second.
    pub fn velocity(mut self, velocity: impl Into<Vec2>) -> Self {
        self.0.velocity = Some(velocity.into());
        self
    }

    /// Sets its starting rotation, in degrees.
    pub fn rotation(mut self, degrees: f32) -> Self {
        self.0.rotation = Some(degrees);
        self
    }

    /// Sets its starting and greatest health, which must be above 0. The default is 100.
    pub fn health(mut self, health: f32) -> Self {
        self.0.health = Some(health);
        self
    }

    /// Sets one key of the script's `params`. Params that were not an object are dropped.
    pub fn param(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.set_param(key.into(), value.into());
        self
    }

    /// Replaces all the params set so far. They merge over the kind's.
    pub fn params(mut self, params: impl Into<Json>) -> Self {
        self.0.params = params.into().merged();
        self
    }

    /// Sets free data for the game, such as a sprite and a hitbox. It merges over the kind's.
    pub fn data(mut self, data: impl Into<Json>) -> Self {
        self.0.data = data.into().merged();
        self
    }

    /// Runs its script in the Lua state that all enemies of this group share.
    pub fn group(mut self, name: impl Into<Name>) -> Self {
        self.0.group = Some(name.into());
        self
    }

    /// Sets the game's own number for it, which comes back in [`Info::tag`](crate::Info::tag).
    pub fn tag(mut self, tag: u64) -> Self {
        self.0.tag = tag;
        self
    }

    /// Starts it in this phase, for practice or a preview. `on_spawn` still runs, and cannot choose another.
    pub fn phase(mut self, name: impl Into<Name>) -> Self {
        self.0.phase = Some(name.into());
        self
    }

    /// Whether it moves with the [bounds](crate::ScriptHost::set_bounds). If so, its position and its
    /// `move_to` goals are on the screen: the host adds how far the bounds have scrolled.
    pub fn follow_bounds(mut self, follows: bool) -> Self {
        self.0.follows_bounds = Some(follows);
        self
    }

    /// Whether it despawns once it has left the bounds, even if it has a script.
    pub fn despawn_outside(mut self, despawns: bool) -> Self {
        self.0.despawns_outside = Some(despawns);
        self
    }

    /// Makes a pattern enemy shoot.
    pub fn fire(mut self, fire: Fire) -> Self {
        self.0.fire = Some(fire);
        self
    }

    /// Makes what it [fires](Self::fire) native bullets of this kind: a name, or the path of a file.
    pub fn bullet(mut self, kind: impl Into<Name>) -> Self {
        self.0.bullet = Some(kind.into());
        self
    }

    /// Sets `radius` in its data, which is how near a player's shot must come to hit it. An enemy with no
    /// radius is never hit by a shot.
    pub fn radius(mut self, radius: f32) -> Self {
        self.0.data =
            Json::from(serde_json::json!({ "radius": radius })).over(&self.0.data).merged();
        self
    }

    /// Adds the component `namespace:name`, with the JSON that its `get_json` gives.
    pub fn component(mut self, name: impl Into<String>, json: impl Into<Value>) -> Self {
        self.0.components.make_mut()[name.into()] = json.into();
        self
    }
}
