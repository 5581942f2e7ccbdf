//! Runs a program on a host and a replica, under small limits.

use std::time::Duration;

use script_host::serde_json::json;
use script_host::{
    Assets, EntityId, Event, HostBuilder, MemoryAssets, Player, Replica, Result, Save, ScriptHost,
    Spawn,
};

use super::generate::{FIXED_FILES, STAGE};
use super::{Program, Step};
use crate::rewinder::{Rewinder, outcome};

pub struct Game {
    host: ScriptHost,
    replica: Replica,
    assets: MemoryAssets,
    /// Present in a game that rolls back after every tick.
    rewinder: Option<Rewinder<Step>>,
    /// Present in a game that is resumed: each save that it has gone on from.
    pub saves: Option<Vec<Save>>,
}

/// What one step gave.
pub struct Outcome {
    pub events: Vec<Event>,
    /// The host's events, states and digest, and the step's result, as text to compare.
    pub lines: Vec<String>,
    pub replica_lines: Vec<String>,
    /// What a rollback made differ.
    pub difference: Option<String>,
}

/// How a game differs from the plainest, which no event may show.
#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Plain,
    /// mlua makes its VMs, with another allocator and a random seed for hashes.
    Extended,
    RolledBack,
    /// It is saved exactly and loaded after every step. For some programs it is extended too.
    Resumed,
}

fn builder(assets: &MemoryAssets) -> HostBuilder {
    ScriptHost::builder()
        .assets(assets.clone())
        .kind("a", Spawn::script("a.lua"))
        .kind("b", Spawn::script("b.lua").group("world"))
        .lenient_saves(true)
        .max_instructions(30_000)
        .max_tick_instructions(300_000)
        // Out of reach, so that it cannot hide work that the budget does not count.
        .max_callback_time(Duration::from_secs(3600))
        .max_memory(1 << 20)
        .max_group_memory(2 << 20)
        .max_outputs(600)
        .max_payload(64 << 10)
        .max_tasks(40)
        .max_entities(10)
        .max_vms(6)
        .max_events(2000)
        .max_bullets(300)
        .max_bullet_births(100)
        .max_bullet_work(2000)
        .max_bullet_code(8 << 10)
        .bounds([-200.0, -200.0], [400.0, 400.0])
}

impl Game {
    pub fn new(program: &Program, variant: Variant) -> Self {
        let assets: MemoryAssets = FIXED_FILES.into_iter().collect();
        program.files.iter().for_each(|(path, text)| assets.insert(path, text));
        let is_resumed = variant == Variant::Resumed;
        let builder =
            match variant == Variant::Extended || (is_resumed && program.extends_resumed()) {
                true => builder(&assets).on_new_vm(|_| Ok(())),
                false => builder(&assets),
            };
        let mut host = builder.clone().build().unwrap();
        host.set_players([Player::new(0, [100.0, 300.0])]);
        let mut replica = builder.build_replica().unwrap();
        replica.apply_snapshot(&host.snapshot()).unwrap();
        Self {
            host,
            replica,
            assets,
            rewinder: (variant == Variant::RolledBack).then(Rewinder::new),
            saves: is_resumed.then(Vec::new),
        }
    }

    /// A save that warns of anything would not go on exactly, and is not loaded.
    fn resume(&mut self) {
        let Some(saves) = &mut self.saves else { return };
        let save = self.host.save_exact().unwrap();
        let warnings = Vec::from_iter(self.host.drain_events().map(|event| format!("{event:?}")));
        for warning in warnings.iter().filter(|warning| warning.contains("their phases again")) {
            assert!(
                warning.contains("inside a metamethod") || warning.contains("a reload changed"),
                "{warning}"
            );
        }
        if warnings.is_empty() {
            self.host.load(&save).unwrap();
            self.host.drain_events();
            saves.push(save);
        }
    }

    pub fn play(&mut self, step: &Step) -> Outcome {
        let before = self.rewinder.is_some().then(|| self.host.checkpoint().unwrap());
        if matches!(step, Step::Replicate) {
            self.replica.apply_delta(&self.host.take_delta()).unwrap();
            let [theirs, ours] = [self.replica.bullets(), self.host.bullets()]
                .map(|bullets| format!("{:?}", Vec::from_iter(bullets.iter())));
            assert_eq!(theirs, ours, "the replica's bullets differ");
            let [theirs, ours] =
                [Vec::from_iter(self.replica.states()), Vec::from_iter(self.host.states())];
            assert_eq!(theirs, ours, "the replica's entities differ");
        }
        let old_stage = String::from_utf8(self.assets.read(STAGE, usize::MAX).unwrap()).unwrap();
        if let Step::EditStage(edit) = step {
            self.assets.insert(STAGE, edit.apply(&old_stage));
        }
        let (mut events, lines) = play(&mut self.host, step);
        if !events.iter().any(|event| matches!(event, Event::Reloaded { .. })) {
            self.assets.insert(STAGE, old_stage);
        }
        self.resume();
        let replica_events = Vec::from_iter(self.replica.drain_events());
        let replica_lines = replica_events.iter().map(|event| format!("{event:?}")).collect();
        events.extend(replica_events);
        let difference = self.rewinder.as_mut().zip(before).and_then(|(rewinder, before)| {
            match step {
                Step::Reload(_) | Step::EditStage(_) => rewinder.forget(),
                Step::Replicate => {}
                _ => rewinder.note(before, *step, lines.clone()),
            }
            let replay = || rewinder.replay(&mut self.host, |host, step| play(host, step).1);
            matches!(step, Step::Tick(_)).then(replay)?.map(|difference| format!("{difference:?}"))
        });
        Outcome { events, lines, replica_lines, difference }
    }
}

fn play(host: &mut ScriptHost, step: &Step) -> (Vec<Event>, Vec<String>) {
    let (result, events) = (apply(host, *step), Vec::from_iter(host.drain_events()));
    let lines = outcome(host, result, &events);
    (events, lines)
}

/// Gives the step's result as text, if it has one.
fn apply(host: &mut ScriptHost, step: Step) -> Result<String> {
    let ids: Vec<_> = host.states().map(|(id, _)| id).collect();
    let id = |place: usize| *ids.get(place % ids.len().max(1)).unwrap_or(&EntityId::from_bits(0));
    match step {
        Step::Spawn { script, group, component } => {
            let spawn = group.into_iter().fold(Spawn::script(script).radius(20.0), Spawn::group);
            let add = |spawn: Spawn, name| spawn.component(name, json!({ "n": 1 }));
            host.spawn(component.into_iter().fold(spawn, add))?;
        }
        Step::Tick(dt) => host.tick(dt),
        Step::Hit(place, damage) => {
            return Ok(format!("{:?}", host.hit(id(place), damage, 0)?));
        }
        Step::Kill(place) => host.kill(id(place))?,
        Step::Despawn(place) => host.despawn(id(place))?,
        Step::Send(place, name) => host.send(id(place), name, json!({ "n": [1, 2] }))?,
        Step::Call(place) => return Ok(host.call(id(place), "poke", &[])?.to_string()),
        Step::CallFunction(place) => {
            let args = [json!({ "$entity": id(place) })];
            return Ok(host.call_function("m:ask", json!({}), &args)?.to_string());
        }
        Step::ResumeAll => ids.iter().try_for_each(|&id| host.resume(id))?,
        Step::Reload(path) => host.reload(path)?,
        Step::SaveAndLoad => {
            let bytes = host.save()?.to_bytes();
            host.load(&Save::from_bytes(&bytes).unwrap())?;
            return Ok(host.checksum()?.to_string());
        }
        Step::Replicate => {}
        Step::Clear => host.clear(),
        Step::SpawnShip => _ = host.spawn(Spawn::kind("ship"))?,
        Step::SetBounds([x, y]) => host.set_bounds([x, y], [x + 600.0, y + 600.0])?,
        Step::SetSetting(name, value) => host.set_setting(name, json!(value))?,
        Step::StartStage => _ = host.start_stage(STAGE, json!({ "n": 1 }))?,
        Step::StopStage => {
            let oldest = host.stages().next().map(|(id, _)| id);
            return Ok(format!("{:?}", oldest.map(|id| host.stop_stage(id))));
        }
        Step::EditStage(_) => host.reload(STAGE)?,
    }
    Ok(String::new())
}
