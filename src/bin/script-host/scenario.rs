//! Sets a scenario up and plays it to an observer.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use script_host::sim::Sim;
use script_host::{EntityId, Event, Fault, HitOutcome, HostBuilder, ScriptHost, Spawn};

use crate::exit::{Failure, Verdict, warn};
use crate::options::ScenarioOptions;
use crate::target::Target;
use crate::values::Hit;

/// The tick in or after which something happened, and the simulated seconds at its end.
#[derive(Clone, Copy)]
pub struct Moment {
    pub tick: u64,
    pub time: f64,
}

impl Moment {
    pub fn now(sim: &Sim) -> Self {
        Self { tick: sim.host().ticks(), time: sim.host().time() }
    }
}

/// Turns a scenario into output as it plays.
pub trait Observer {
    fn event(&mut self, at: Moment, event: &Event) -> io::Result<()>;

    /// A `--hit` has landed. The events that it caused come next.
    fn hit(&mut self, _at: Moment, _id: EntityId, _outcome: HitOutcome) -> io::Result<()> {
        Ok(())
    }

    /// A tick and the hits after it are over.
    fn ticked(&mut self, sim: &Sim) -> io::Result<()>;

    /// Someone is watching, and must see what has happened so far.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// What follows comes from a new host, whose ticks and ids start again.
    fn start_over(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// The scenario is over.
    fn finish(&mut self, _sim: &Sim) -> io::Result<()> {
        Ok(())
    }
}

/// A game that is ready to play.
pub struct Scenario {
    sim: Sim,
    ticks: u64,
    /// The hits still to come, soonest first.
    hits: VecDeque<Hit>,
    first_enemy: Option<EntityId>,
    /// Why the target, or the rest of its `--count`, could not be spawned.
    refusal: Option<Fault>,
    verdict: Verdict,
    /// Whether the target is a level that has enemies alive or still to come.
    is_level_running: bool,
    has_failed_spawn: bool,
    has_reloaded: bool,
}

impl Scenario {
    /// Checks the options against each other, builds the host and spawns the target.
    pub fn new(assets: &Path, options: &ScenarioOptions) -> Result<Self, Failure> {
        Self::build(ScriptHost::builder().asset_dir(assets), options)
    }

    /// The same, with a host that reloads files as they change.
    pub fn watched(assets: &Path, options: &ScenarioOptions) -> Result<Self, Failure> {
        let builder = ScriptHost::builder().asset_dir(assets).hot_reload(true);
        let mut scenario = Self::build(builder, options)?;
        if scenario.is_level_running && scenario.refusal.is_none() {
            // An entry whose script is missing: no reload would tell of the file's arrival.
            scenario.refusal = scenario.sim.faults().next().cloned();
            if scenario.refusal.is_some() {
                scenario.sim.take_events();
            }
        }
        Ok(scenario)
    }

    fn build(builder: HostBuilder, options: &ScenarioOptions) -> Result<Self, Failure> {
        let ticks = options.time.ticks()?;
        let builder = options.host.apply(builder);
        let host = builder.build().map_err(|error| Failure::Usage(error.to_string()))?;
        let mut sim = (Sim::new(host).dt(options.time.dt))
            .dps(options.players.dps)
            .players(options.players.players());

        let mut spawn_all =
            |base| options.enemy.spawns(base).try_for_each(|spawn| sim.spawn(spawn).map(drop));
        let target = Target::named(&options.target);
        let is_level_running = matches!(target, Target::Level(_));
        let started = match target {
            Target::Script(path) => spawn_all(Spawn::script(path)),
            Target::Kind(name) => spawn_all(Spawn::kind(name)),
            Target::Level(path) => {
                options.enemy.refuse_for_level(&path)?;
                sim.start_frame(&path).map(drop)
            }
        };

        let mut hits = options.players.hits.clone();
        hits.sort_by_key(|hit| hit.tick);
        let refusal = started.err().map(Fault::from);
        Ok(Self {
            sim,
            ticks,
            hits: hits.into(),
            first_enemy: None,
            refusal,
            verdict: Verdict::Clean,
            is_level_running,
            has_failed_spawn: false,
            has_reloaded: false,
        })
    }

    /// Plays every tick, or none if the target was refused.
    pub fn play(mut self, observer: &mut impl Observer) -> io::Result<Verdict> {
        self.begin(observer)?;
        if self.refusal.is_none() {
            (0..self.ticks).try_for_each(|_| self.step(observer))?;
        }
        self.finish(observer)
    }

    /// Reports what comes before the first tick.
    pub fn begin(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        self.report_events(observer)?;
        let Some(fault) = self.refusal.clone() else {
            return self.deal_hits(observer);
        };
        self.verdict = Verdict::Faulty;
        observer.event(Moment::now(&self.sim), &Event::Fault(Box::new(fault)))
    }

    pub fn step(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        self.sim.step();
        // Of a tick's faults, only a spawn's has no entity to blame.
        self.has_failed_spawn |= self.sim.faults().any(|fault| fault.entity.is_none());
        self.report_events(observer)?;
        self.deal_hits(observer)?;
        observer.ticked(&self.sim)
    }

    /// Reloads ahead of the tick, which keeps a failed reload apart from a failed spawn.
    pub fn reload_changed(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        self.sim.with_host(ScriptHost::reload_changed);
        self.report_events(observer)
    }

    pub fn finish(self, observer: &mut impl Observer) -> io::Result<Verdict> {
        for hit in self.hits.iter().filter(|_| self.refusal.is_none()) {
            warn_of_miss(*hit, &format!("the run ended at tick {}", self.sim.host().ticks()));
        }
        observer.finish(&self.sim)?;
        Ok(self.verdict)
    }

    pub fn refusal(&self) -> Option<&Fault> {
        self.refusal.as_ref()
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether a file has been reloaded since the last call, for enemies that are not there to
    /// show it: they failed to spawn, or all are gone.
    pub fn take_need_to_start_over(&mut self) -> bool {
        let is_over = !self.is_level_running && self.sim.host().is_empty();
        std::mem::take(&mut self.has_reloaded) && (self.has_failed_spawn || is_over)
    }

    fn report_events(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        for timed in self.sim.take_events() {
            match timed.event {
                Event::Spawned { entity, .. } => _ = self.first_enemy.get_or_insert(entity),
                Event::Fault(_) => self.verdict = Verdict::Faulty,
                Event::FrameCleared { .. } => self.is_level_running = false,
                Event::Reloaded { .. } => self.has_reloaded = true,
                _ => {}
            }
            observer.event(Moment { tick: timed.tick, time: timed.time }, &timed.event)?;
        }
        Ok(())
    }

    fn deal_hits(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        let now = Moment::now(&self.sim);
        while let Some(hit) = self.hits.pop_front_if(|hit| hit.tick <= now.tick) {
            let Some(id) = self.first_enemy else {
                warn_of_miss(hit, "no enemy has spawned yet");
                continue;
            };
            match self.sim.hit(id, hit.damage) {
                Ok(outcome) => observer.hit(now, id, outcome)?,
                Err(error) => warn_of_miss(hit, &error.to_string()),
            }
            self.report_events(observer)?;
        }
        Ok(())
    }
}

fn warn_of_miss(Hit { tick, damage }: Hit, why: &str) {
    warn(format_args!("--hit {tick}:{damage} hit nothing: {why}"));
}
