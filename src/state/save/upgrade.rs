//! Converts a save of version 1 to the current format.
//!
//! This only moves data. The result is checked and loaded like any other save.

use super::format::{
    Definition, Fault, FaultKind, Graph, Gun, Info, JsonRef, Message, NameListRef, NameRef,
    PatternMovement, PatternParams, PendingSpawn, Player, Point, Relations, Request, SaveData,
    SavedEntity, SavedFile, SavedPhase, SavedScript, SavedTimer, SavedVm, Schedule, Shared,
    SharedJson, SharedPattern, Token, Waypoints,
};
use super::v1;
use crate::scripting::loader::require::module_name;

pub(super) fn upgrade(old: v1::SaveData) -> SaveData {
    let mut shared = Shared::default();
    let scripts = old.realms.iter().flat_map(|realm| &realm.actors);
    let faults = scripts
        .filter(|script| script.suspended_at.is_some())
        .map(|script| unknown_fault(script.id))
        .collect();
    SaveData {
        clock: old.clock,
        players: old.players.into_iter().map(player).collect(),
        bounds: old.bounds,
        relations: Relations { faults, ..Relations::default() },
        last_entity: old.last_entity,
        last_instance: old.last_instance,
        last_subscription: old.last_subscription,
        entities: old.entities.into_iter().map(|old| entity(old, &mut shared)).collect(),
        owners: old.accounts,
        schedule: schedule(old.schedule, &mut shared),
        guns: old.guns.into_iter().map(gun).collect(),
        bullets: None,
        requests: old.requests.into_iter().map(|old| request(old, &mut shared)).collect(),
        mail: old.mail.into_iter().map(message).collect(),
        marked: old.marked,
        vms: old.realms.into_iter().map(|old| vm(old, &mut shared)).collect(),
        stages: Default::default(),
        shared,
        functions: Vec::new(),
        outlines: Vec::new(),
        exact: None,
    }
}

fn player(v1::Player { id, position, velocity, alive }: v1::Player) -> Player {
    let [hit_radius, graze_radius] = crate::Player::DEFAULT_RADII;
    Player { id, position, velocity, alive, hit_radius, graze_radius }
}

fn unknown_fault(entity: u64) -> Fault {
    let message = "a fault suspended this script before it was saved".into();
    Fault {
        kind: FaultKind::Runtime,
        entity: Some(entity),
        entity_kind: None,
        callback: None,
        file: None,
        line: None,
        message,
        traceback: String::new(),
    }
}

fn gun(v1::Gun { due, entity, fire }: v1::Gun) -> Gun {
    Gun { due, entity, fire, bullet: None }
}

fn json(old: v1::Json, shared: &mut Shared) -> JsonRef {
    shared.jsons.push(SharedJson::Plain(old));
    JsonRef(shared.jsons.len() - 1)
}

fn name(old: String, shared: &mut Shared) -> NameRef {
    shared.names.push(old);
    NameRef(shared.names.len() - 1)
}

fn name_list(old: Vec<String>, shared: &mut Shared) -> NameListRef {
    let names = old.into_iter().map(|old| name(old, shared)).collect();
    shared.name_lists.push(names);
    NameListRef(shared.name_lists.len() - 1)
}

fn waypoints(old: Vec<Point>, shared: &mut Shared) -> Waypoints {
    let route = (!old.is_empty()).then(|| {
        shared.routes.push(old);
        // Adding negative zero changes no number.
        (shared.routes.len() - 1, [[-0.0; 2]; 2])
    });
    Waypoints { route }
}

/// The pattern without its waypoints.
fn movement(old: &v1::PatternMovement) -> PatternMovement {
    PatternMovement {
        kind: widen(&old.kind),
        base_dir: old.base_dir,
        speed: old.speed,
        amplitude: old.amplitude,
        frequency: old.frequency,
        radius: old.radius,
        threshold: old.threshold,
        progress: widen(&old.progress),
    }
}

fn pattern_params(old: v1::PatternParams, shared: &mut Shared) -> PatternParams {
    PatternParams {
        base_dir: old.base_dir,
        speed: old.speed,
        amplitude: old.amplitude,
        frequency: old.frequency,
        radius: old.radius,
        threshold: old.threshold,
        waypoints: old.waypoints.map(|old| waypoints(old, shared)),
    }
}

fn entity(old: v1::SavedEntity, shared: &mut Shared) -> SavedEntity {
    SavedEntity {
        id: old.id,
        life: old.life,
        state: old.state,
        info: info(old.info, shared),
        pattern: old.pattern.map(|old| SharedPattern {
            pattern: movement(&old),
            waypoints: waypoints(old.waypoints, shared),
        }),
        frame: old.frame,
        weight: old.weight,
        radius: None,
        last_shot: None,
    }
}

fn info(old: v1::Info, shared: &mut Shared) -> Info {
    Info {
        kind: name(old.kind, shared),
        parent: old.parent,
        params: json(old.params, shared),
        data: json(old.data, shared),
        components: json(old.components, shared),
        tag: old.tag,
        sprite: old.sprite,
        animation: old.animation,
        boss_bar: old.boss_bar,
        phase: old.phase,
    }
}

fn schedule(old: v1::Schedule, shared: &mut Shared) -> Schedule {
    let spawn = |(when, (frame, entry))| (when, (frame, definition(entry, shared).into()));
    Schedule {
        spawns: old.spawns.into_iter().map(spawn).collect(),
        spawns_added: old.spawns_added,
        frames: old.frames,
        frames_started: old.frames_started,
    }
}

fn definition(old: v1::Definition, shared: &mut Shared) -> Definition {
    Definition {
        kind: old.kind.map(|old| name(old, shared)),
        spawn_time: old.spawn_time,
        position: old.position,
        velocity: old.velocity,
        rotation: old.rotation,
        health: old.health,
        tag: old.tag,
        script: old.script.map(|old| name(old, shared)),
        group: old.group.map(|old| name(old, shared)),
        params: json(old.params, shared),
        // Any waypoints in the pattern were a copy of those in its params.
        pattern: old.pattern.as_ref().map(movement),
        pattern_params: pattern_params(old.pattern_params, shared),
        data: json(old.data, shared),
        fire: old.fire,
        bullet: None,
        formation: old.formation,
        components: json(old.components, shared),
        entity_data: json(old.entity_data, shared),
        observers: vec![name_list(old.observers, shared)],
        in_world: old.in_world,
        phase: None,
        parts: json(vec![Token::Null], shared),
        follows_bounds: None,
        despawns_outside: None,
    }
}

fn request(old: v1::Request, shared: &mut Shared) -> Request {
    match old {
        v1::Request::Spawn(old) => Request::Spawn(Box::new(PendingSpawn {
            id: old.id,
            definition: definition(old.definition, shared),
            seed: old.seed,
            typed_params: vec![Token::Null],
        })),
        v1::Request::Despawn(id) => Request::Despawn(id),
        v1::Request::Die(id) => Request::Die(id),
        v1::Request::Act(id, action) => Request::Act(id, action),
    }
}

fn vm(old: v1::SavedRealm, shared: &mut Shared) -> SavedVm {
    SavedVm {
        group: old.group,
        seed: old.seed,
        files: old.files.into_iter().map(file).collect(),
        graph: Graph {
            strings: old.graph.strings,
            nodes: widen(&old.graph.nodes),
            cells: Vec::new(),
        },
        edits: widen(&old.edits),
        entities: old.actors.into_iter().map(|old| script(old, shared)).collect(),
        services: old.services,
        timers: old.timers.into_iter().map(timer).collect(),
        deferred: old.deferred,
        watches: old.watches,
        stopped: Vec::new(),
        nodes_by_age: Vec::new(),
    }
}

fn script(old: v1::SavedActor, shared: &mut Shared) -> SavedScript {
    SavedScript {
        id: old.id,
        script: old.script,
        table: old.table,
        params: old.params,
        mirror: old.mirror,
        suspended_at: old.suspended_at,
        phase: old.phase.map(|v1::SavedPhase { current, pending }| SavedPhase {
            current,
            pending,
            own_vitals: None,
        }),
        components: old.components,
        observers: old.observers,
        definition: old.definition.map(|both| both.map(|old| json(old, shared))),
    }
}

/// Reads a value as a type that differs only by variants added at the ends of enums.
fn widen<T: serde::de::DeserializeOwned>(old: &impl serde::Serialize) -> T {
    postcard::to_stdvec(old)
        .and_then(|bytes| postcard::from_bytes(&bytes))
        .expect("the new type has every old variant")
}

fn message(v1::Message { from, to, name, data, weight }: v1::Message) -> Message {
    Message { from, to, name, data, has_typed_keys: false, weight }
}

fn file((path, required): (String, bool)) -> SavedFile {
    SavedFile {
        module: required.then(|| module_name(&path).to_string()),
        path,
        required,
        older_nodes: 0,
    }
}

fn timer(v1::SavedTimer { id, owner, reason, due, every, callback }: v1::SavedTimer) -> SavedTimer {
    SavedTimer { id, owner, reason, due, every, callback, failed: false }
}
