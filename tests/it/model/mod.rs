//! Random calls on a host whose scripts misbehave. After each call, the host's events, two replicas
//! and twins loaded from both sorts of save must all agree with it. Two seeds in three roll the host back after each
//! tick, and one of those, which edits no file, ends with a replay of its recording.

mod call;
mod choose;
mod ledger;
mod replicas;
mod saves;
mod setup;
mod twin;

use script_host::{EntityId, Event, Save, ScriptHost};

use crate::rewinder::{Rewinder, outcome};
use crate::seeded::dice::Dice;
use crate::seeded::{self, count};
use call::Call;
use ledger::Ledger;
use replicas::Replicas;
use setup::{Cast, Setup};
use twin::{ExactTwin, Twin};

const CALLS_PER_SEED: usize = 80;

#[test]
fn hosts_replicas_and_saves_agree() {
    let goals = [
        "budget fault",
        "load fault",
        "quota fault",
        "runtime fault",
        "death",
        "phase ended",
        "load",
        "reload",
        "component compared",
        "service compared",
        "bullets compared",
        "part compared",
        "stage ended",
        "enemy shot",
        "twin compared",
        "exact twin compared",
        "resumed",
        "rollback",
        "replay",
    ];
    seeded::run("model::hosts_replicas_and_saves_agree", 18, &goals, |seed| drop(play(seed)));
}

/// So a load of one in a new process is the same as those that the model makes.
#[test]
fn exact_saves_are_the_same_in_another_process() {
    let saves = || (0..3).flat_map(play).collect();
    seeded::assert_same_in_another_process(
        "model::exact_saves_are_the_same_in_another_process",
        saves,
    );
}

/// Gives the exact saves that the twins have gone on from.
fn play(seed: u64) -> Vec<Save> {
    let mut dice = Dice::from_seed(seed);
    let setup = Setup::choose(&mut dice);
    println!("{setup:?}");
    let (rolls_back, is_replayed) = (!seed.is_multiple_of(3), seed % 3 == 2);
    let mut model = Model::new(setup, rolls_back);
    for _ in 0..CALLS_PER_SEED {
        let step = choose::step(&mut dice, &model.setup, &model.host);
        if !(is_replayed && matches!(step, Step::Call(Call::Edit(..) | Call::Break(..)))) {
            println!("{step:?}");
            model.step(&step);
        }
    }
    model.step(&Step::SendDelta);
    if is_replayed {
        model.assert_replays();
    }
    model.exact_saves
}

/// One thing that the game does.
#[derive(Debug)]
enum Step {
    /// A call that the twin gets too.
    Call(Call),
    Save,
    /// Loads the latest save, if there is one.
    Load,
    /// Saves exactly, and loads that at once.
    Resume,
    /// Saves in both ways, and loads each into a new twin.
    ForkTwin,
    SendDelta,
    /// The late replica joins, or starts again.
    SendSnapshot,
}

struct Model {
    setup: Setup,
    host: ScriptHost,
    ledger: Ledger,
    replicas: Replicas,
    saved: Option<(Save, saves::Expected)>,
    twin: Option<Twin>,
    exact_twin: Option<ExactTwin>,
    exact_saves: Vec<Save>,
    rewinder: Option<Rewinder<Call>>,
    /// True if a listener may have stopped after a fault. A load would make it anew, so a twin
    /// would rightly differ.
    has_failed_listener: bool,
    /// The entities that have had no health since the last tick ended.
    overdue: Vec<EntityId>,
}

impl Model {
    fn new(setup: Setup, rolls_back: bool) -> Self {
        let mut host = setup.builder().record(true).build().unwrap();
        let mut ledger = Ledger::for_server();
        host.drain_events().for_each(|event| ledger.record(&event));
        let replicas = Replicas::new(&setup, &mut host);
        Self {
            setup,
            host,
            ledger,
            replicas,
            saved: None,
            twin: None,
            exact_twin: None,
            exact_saves: Vec::new(),
            rewinder: rolls_back.then(Rewinder::new),
            has_failed_listener: false,
            overdue: Vec::new(),
        }
    }

    fn step(&mut self, step: &Step) {
        match step {
            Step::Call(call) => self.call(call),
            Step::Save => self.saved = saves::save(&mut self.host, self.setup.cast),
            Step::Load => {
                if let Some((save, expected)) = &self.saved
                    && saves::load(&mut self.host, save, expected)
                {
                    (self.twin, self.exact_twin, self.has_failed_listener) = (None, None, false);
                    self.overdue.clear();
                    self.rewinder.iter_mut().for_each(Rewinder::forget);
                }
            }
            Step::Resume => {
                if let Some(events) = saves::resume(&mut self.host) {
                    self.ledger.record_exact_load(&events);
                }
            }
            Step::ForkTwin => {
                // A load renews the tick's budget and quotas, and so does this.
                self.call(&Call::Tick(0.0));
                let can_follow = self.setup.cast == Cast::Saveable && !self.has_failed_listener;
                self.twin = Twin::fork(&self.setup, &mut self.host).filter(|_| can_follow);
                self.exact_twin = ExactTwin::fork(&self.setup, &mut self.host);
            }
            Step::SendDelta => self.replicas.send_delta(&mut self.host),
            Step::SendSnapshot => self.replicas.send_snapshot(&self.setup, &mut self.host),
        }
        self.drain();
    }

    fn call(&mut self, call: &Call) {
        let before = self.rewinder.is_some().then(|| self.host.checkpoint().unwrap());
        let result = call.apply(&mut self.host, &self.setup);
        println!("    {result:?}");
        if let (Call::Edit(setup::STAGE, _), Some((_, expected))) = (call, &mut self.saved) {
            expected.note_stage_edit();
        }
        let events = self.drain();
        if let Some((rewinder, before)) = self.rewinder.as_mut().zip(before) {
            rewinder.note(before, *call, outcome(&self.host, &result, &events));
            match call {
                Call::Edit(..) | Call::Break(..) => rewinder.forget(),
                Call::Tick(_) => {
                    let play = |host: &mut ScriptHost, call: &Call| {
                        let (result, events) =
                            (call.apply(host, &self.setup), Vec::from_iter(host.drain_events()));
                        outcome(host, result, &events)
                    };
                    assert_eq!(rewinder.replay(&mut self.host, play), None, "a rollback differs");
                    count("rollback");
                }
                _ => {}
            }
        }
        if let Some(twin) = &mut self.twin {
            twin.follow(call, &self.setup, &mut self.host, &result, &events);
        }
        self.exact_twin = self.exact_twin.take().and_then(|mut twin| {
            let expected = outcome(&self.host, &result, &events);
            self.exact_saves.push(twin.follow(call, &self.setup, &expected)?);
            Some(twin)
        });
        self.assert_none_lingers(call, &events);
    }

    fn assert_replays(&mut self) {
        let recording = self.host.recording().unwrap();
        let mut replay = self.setup.client_builder().build_replay(&recording).unwrap();
        while replay.step() {}
        assert_eq!((replay.difference(), replay.changed_files()), (None, Vec::new()));
        assert_eq!(replay.host().digest(), self.host.digest());
        count("replay");
    }

    /// An entity with no health dies at once if the game took it, and at the end of the tick if a
    /// script did. The callbacks of the spawns and removals at that end are too late for it, so
    /// their victims last one more tick.
    fn assert_none_lingers(&mut self, call: &Call, events: &[Event]) {
        let drained = self.host.states().filter(|(_, state)| state.health <= 0.0);
        let drained: Vec<_> = drained.map(|(id, _)| id).collect();
        self.overdue.retain(|id| drained.contains(id));
        match *call {
            Call::Tick(dt) if dt > 0.0 => {
                let has_late_callbacks = events.iter().any(|event| {
                    use Event::{Despawned, Died, Fault, Spawned};
                    matches!(event, Spawned { .. } | Died { .. } | Despawned { .. } | Fault(_))
                });
                assert!(self.overdue.is_empty(), "{:?} linger for a second tick", self.overdue);
                assert!(has_late_callbacks || drained.is_empty(), "{drained:?} linger");
                self.overdue = drained;
            }
            Call::Hit(id, _) | Call::SetHealth(id, 0.0) => {
                assert!(!drained.contains(&id), "{id} lingers with no health");
            }
            _ => {}
        }
    }

    fn drain(&mut self) -> Vec<Event> {
        let events: Vec<_> = self.host.drain_events().collect();
        for event in &events {
            match event {
                Event::Fault(fault) => {
                    println!("    {fault}");
                    count(format!("{} fault", fault.kind));
                    let callback = fault.callback.as_deref().unwrap_or("");
                    self.has_failed_listener |= setup::is_listener(callback);
                }
                Event::Died { .. } => count("death"),
                Event::EnemyHit { .. } => count("enemy shot"),
                Event::PhaseEnded { .. } => count("phase ended"),
                Event::StageEnded { .. } => count("stage ended"),
                Event::Reloaded { .. } => count("reload"),
                _ => {}
            }
            self.ledger.record(event);
        }
        let phase = |id| self.host.info(id).unwrap().phase.clone();
        self.ledger.assert_matches(self.host.states().map(|(id, _)| (id, phase(id))));
        events
    }
}
