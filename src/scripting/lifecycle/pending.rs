//! The first half of a spawn, which runs no Lua: an id, a state and a seed.

use crate::content::assets::clean_path;
use crate::content::level::Definition;
use crate::scripting::component::WORLD;
use crate::scripting::runtime::{Runtime, bullet_kinds};
use crate::types::limits::{exceeded, too_many_entities};
use crate::world::{PendingSpawn, derive_seed};
use crate::{Action, Error, Info, Json, Result, State};

const DEFAULT_HEALTH: f32 = 100.0;

impl Definition {
    pub(crate) fn needs_lua(&self) -> bool {
        self.script.is_some() || self.needs_world()
    }

    fn needs_world(&self) -> bool {
        self.in_world || !self.observers.is_empty() || self.lua_components().next().is_some()
    }

    pub fn has_behaviour(&self) -> bool {
        self.needs_lua()
            || self.pattern.is_some()
            || self.fire.is_some()
            || !self.parts.is_null()
            || !self.components.is_null()
    }

    pub(crate) fn needs_own_vm(&self) -> bool {
        self.needs_lua() && self.group.is_none()
    }

    /// A hash of its kind and script. Its random seed comes from this, its parent, and how many
    /// children with the same hash that parent has had.
    pub(super) fn seed_key(&self) -> u64 {
        let names = [&self.kind, &self.script].map(|name| name.as_deref().unwrap_or_default());
        names.iter().fold(0, |seed, name| derive_seed(seed, name.as_bytes()))
    }

    /// The action that hands an enemy of the game's own kind to the game.
    pub(crate) fn into_action(self) -> Action {
        Action::SpawnEnemy {
            kind: self.kind.unwrap_or_else(|| "".into()),
            position: self.position.unwrap_or_default(),
            params: self.params,
            data: self.data,
            health: self.health,
        }
    }

    fn default_kind(&self) -> &str {
        match (&self.script, &self.pattern) {
            (Some(path), _) => {
                let file = path.rsplit_once('/').map_or(&**path, |(_, file)| file);
                file.strip_suffix(".lua").unwrap_or(file)
            }
            (None, Some(pattern)) => pattern.kind.name(),
            (None, None) => "entity",
        }
    }
}

/// Adds a pending entity, as a child of the current owner.
pub(crate) fn begin_spawn(rt: &mut Runtime, mut definition: Definition) -> Result<PendingSpawn> {
    if definition.follows_bounds == Some(true) {
        definition = definition.shifted(rt.world.scroll());
    }
    definition.validate(&rt.config.limits)?;
    if let Some(phase) = definition.phase.as_ref().filter(|_| definition.script.is_none()) {
        return Err(Error::invalid(
            "phase",
            format!("an enemy with no script has no phase {phase:?}"),
        ));
    }
    definition.bullet.as_ref().map(|name| bullet_kinds::named(rt, name)).transpose()?;
    let limits = &rt.config.limits;
    if let Some(pattern) = definition.movement() {
        pattern.validate().map_err(|reason| Error::invalid("pattern", reason))?;
    }
    definition.script = definition.script.as_deref().map(clean_path).transpose()?;
    if definition.needs_world() && *definition.group.get_or_insert_with(|| WORLD.into()) != WORLD {
        let reason = format!("an entity with components must be in the group {WORLD:?}");
        return Err(Error::invalid("group", reason));
    }
    if rt.world.entities.len() >= limits.entities {
        return Err(Error::limit(too_many_entities(limits.entities)));
    }
    if definition.needs_own_vm() {
        check_vm_limits(rt)?;
        rt.vms.promised += 1;
    }

    let world = &mut rt.world;
    let health = definition.health.unwrap_or(DEFAULT_HEALTH);
    let state = State {
        position: definition.position.unwrap_or_default(),
        velocity: definition.velocity.unwrap_or_default(),
        rotation: definition.rotation.unwrap_or_default(),
        health,
        max_health: health,
    };
    let info = Box::new(Info {
        kind: definition.kind.clone().unwrap_or_else(|| rt.names.intern(definition.default_kind())),
        parent: world.owners.current.entity(),
        params: definition.params.clone(),
        data: definition.data.clone(),
        components: definition.components.without_namespaced(),
        tag: definition.tag,
        sprite: None,
        animation: None,
        boss_bar: false,
        phase: None,
    });
    let seed = match definition.needs_lua() {
        true => world.owners.current_mut().next_child_seed(definition.seed_key()),
        false => 0,
    };
    let id = world.entities.next_id();
    world.entities.insert(id, state, info);
    world.screen.set_following(id, definition.follows_bounds == Some(true));
    world.screen.set_confined(id, definition.despawns_outside == Some(true));
    Ok(PendingSpawn { id, definition, seed, typed_params: Json::NULL })
}

pub(crate) fn check_vm_limits(rt: &Runtime) -> Result<()> {
    let (limits, vms) = (&rt.config.limits, &rt.vms);
    if vms.len() + vms.promised >= limits.vms {
        return Err(Error::limit(exceeded(limits.vms, "Lua VMs", "max_vms")));
    }
    if vms.memory() >= limits.total_memory {
        let what = "bytes of Lua memory for the whole host";
        return Err(Error::limit(exceeded(limits.total_memory, what, "max_total_memory")));
    }
    Ok(())
}
