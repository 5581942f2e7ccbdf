//! Sets a scenario up and plays it to an observer.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use script_host::sim::Sim;
use script_host::{EntityId, Event, Fault, HitOutcome, ScriptHost, Spawn};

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
}

impl Scenario {
    /// Checks the options against each other, builds the host and spawns the target.
    pub fn new(assets: &Path, options: &ScenarioOptions) -> Result<Self, Failure> {
        let ticks = options.time.ticks()?;
        let builder = options.host.apply(ScriptHost::builder().asset_dir(assets));
        let host = builder.build().map_err(|error| Failure::Usage(error.to_string()))?;
        let mut sim = (Sim::new(host).dt(options.time.dt))
            .dps(options.players.dps)
            .players(options.players.players());

        let mut spawn_all =
            |base| options.enemy.spawns(base).try_for_each(|spawn| sim.spawn(spawn).map(drop));
        let started = match Target::named(&options.target) {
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
        })
    }

    /// Plays every tick, or none if the target was refused.
    pub fn play(mut self, observer: &mut impl Observer) -> io::Result<Verdict> {
        self.report_events(observer)?;
        if let Some(fault) = self.refusal.take() {
            observer.event(Moment::now(&self.sim), &Event::Fault(Box::new(fault)))?;
            observer.finish(&self.sim)?;
            return Ok(Verdict::Faulty);
        }
        self.deal_hits(observer)?;
        for _ in 0..self.ticks {
            self.sim.step();
            self.report_events(observer)?;
            self.deal_hits(observer)?;
            observer.ticked(&self.sim)?;
        }
        for hit in &self.hits {
            warn_of_miss(*hit, &format!("the run ended at tick {}", self.sim.host().ticks()));
        }
        observer.finish(&self.sim)?;
        Ok(self.verdict)
    }

    fn report_events(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        for timed in self.sim.take_events() {
            match timed.event {
                Event::Spawned { entity, .. } => _ = self.first_enemy.get_or_insert(entity),
                Event::Fault(_) => self.verdict = Verdict::Faulty,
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
