//! Sets a scenario up and plays it to an observer.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;

use glam::Vec2;
use serde_json::json;

use crate::cli::client::Client;
use crate::cli::exit::{Failure, Verdict, warn};
use crate::cli::game::{self, Game};
use crate::cli::options::ScenarioOptions;
use crate::cli::profile::Profile;
use crate::cli::progress::Progress;
use crate::cli::record::Record;
use crate::cli::rollback_check::RollbackCheck;
use crate::cli::save_check::SaveCheck;
use crate::cli::save_file;
use crate::cli::target::Target;
use crate::cli::values::Hit;
use crate::sim::Sim;
use crate::{EntityId, Event, Fault, HitOutcome, HostBuilder, ScriptHost, Spawn, Volley};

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

    /// Something that is no event of the host's, such as a delta.
    fn record(&mut self, _at: Moment, _record: Record<'_>) -> io::Result<()> {
        Ok(())
    }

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
    save_to: Option<PathBuf>,
    saves_exactly: bool,
    record_to: Option<PathBuf>,
    /// Each is none once it has found a difference.
    save_check: Option<SaveCheck>,
    rollback_check: Option<RollbackCheck>,
    client: Option<Client>,
    /// The events that those three have yet to see.
    recent: Vec<Event>,
    profile: Option<Profile>,
}

impl Scenario {
    /// Checks the options against each other, builds the host and spawns the target.
    pub fn new(game: &Game, options: &ScenarioOptions) -> Result<Self, Failure> {
        Self::build(game, options, |builder| builder)
    }

    /// The same, with a host that measures its scripts.
    pub fn profiled(game: &Game, options: &ScenarioOptions) -> Result<Self, Failure> {
        let scenario = Self::build(game, options, |builder| builder.profile(true))?;
        let mut profile = Profile::default();
        profile.sample(scenario.sim.host());
        Ok(Self { profile: Some(profile), ..scenario })
    }

    /// The same, with a host that reloads files as they change.
    pub fn watched(game: &Game, options: &ScenarioOptions) -> Result<Self, Failure> {
        let mut scenario = Self::build(game, options, |builder| builder.hot_reload(true))?;
        if scenario.is_level_running && scenario.refusal.is_none() {
            // An entry whose script is missing: no reload would tell of the file's arrival.
            scenario.refusal = scenario.sim.faults().next().cloned();
            if scenario.refusal.is_some() {
                scenario.sim.take_events();
            }
        }
        Ok(scenario)
    }

    fn build(
        game: &Game,
        options: &ScenarioOptions,
        adjust: fn(HostBuilder) -> HostBuilder,
    ) -> Result<Self, Failure> {
        let ticks = options.time.ticks()?;
        let builder = || options.host.apply(game.builder());
        let record_to = options.state.record.clone();
        let whole = |path: &Option<PathBuf>| std::path::absolute(path.as_ref()?).ok();
        if record_to.is_some() && whole(&record_to) == whole(&options.state.save) {
            return Err(Failure::Usage("--save and --record name the same file".into()));
        }
        record_to.as_deref().map(save_file::check_writable).transpose()?;
        let (sim, refusal) = start(game, adjust(builder()).record(record_to.is_some()), options)?;
        let rollback_check = match options.state.check_rollback {
            Some(distance) => {
                Some(RollbackCheck::new(start(game, builder(), options)?.0, distance))
            }
            None => None,
        };
        let save_check = match options.state.check_saves {
            Some(every) => {
                Some(SaveCheck::new(start(game, builder(), options)?.0, every, options.state.exact))
            }
            None => None,
        };
        let replica = options.state.replicate.then(|| builder().build_replica());
        let client = replica.transpose().map_err(usage)?.map(Client::new);
        let target = options.target.as_deref().map(Target::named);
        let is_level_running = matches!(target, Some(Target::Level(_)));

        let mut hits = options.players.hits.clone();
        hits.sort_by_key(|hit| hit.tick);
        let now = sim.host().ticks();
        for hit in hits.extract_if(.., |hit| hit.tick < now) {
            warn_of_miss(hit, &format!("the save is from tick {now}"));
        }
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
            save_to: options.state.save.clone(),
            saves_exactly: options.state.exact,
            record_to,
            save_check,
            rollback_check,
            client,
            recent: Vec::new(),
            profile: None,
        })
    }

    /// Plays every tick, or none if the target was refused.
    pub fn play(&mut self, observer: &mut impl Observer) -> Result<Verdict, Failure> {
        self.begin(observer)?;
        if self.refusal.is_none() {
            let progress = Progress::new(self.ticks);
            for tick in 1..=self.ticks {
                self.step(observer)?;
                progress.reach(tick);
            }
        }
        self.finish(observer)
    }

    /// Reports what comes before the first tick.
    pub fn begin(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        self.report_events(observer)?;
        let Some(fault) = self.refusal.clone() else {
            self.deal_hits(observer)?;
            self.rollback_check.iter_mut().for_each(RollbackCheck::begin);
            return self.replicate(observer);
        };
        self.verdict = Verdict::Faulty;
        observer.event(Moment::now(&self.sim), &Event::Fault(Box::new(fault)))
    }

    pub fn step(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        self.sim.step();
        self.save_check.iter_mut().for_each(|check| check.twin.step());
        // Of a tick's faults, only a spawn's has no entity to blame.
        let is_spawns =
            |fault: &Fault| fault.entity.is_none() && fault.callback.as_deref() != Some("stage");
        self.has_failed_spawn |= self.sim.faults().any(is_spawns);
        self.report_events(observer)?;
        self.deal_hits(observer)?;
        self.check_twins(observer)?;
        self.replicate(observer)?;
        self.profile.iter_mut().for_each(|profile| profile.ticked(self.sim.host()));
        observer.ticked(&self.sim)
    }

    /// Reloads ahead of the tick, which keeps a failed reload apart from a failed spawn.
    pub fn reload_changed(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        self.sim.with_host(ScriptHost::reload_changed);
        self.report_events(observer)
    }

    pub fn finish(&mut self, observer: &mut impl Observer) -> Result<Verdict, Failure> {
        for hit in self.hits.iter().filter(|_| self.refusal.is_none()) {
            warn_of_miss(*hit, &format!("the run ended at tick {}", self.sim.host().ticks()));
        }
        self.profile.iter_mut().for_each(|profile| profile.sample(self.sim.host()));
        // First, so that a reader who has closed the pipe by now does not cost the save.
        let path = self.save_to.as_ref().filter(|_| self.refusal.is_none());
        let saved = path
            .map(|path| self.sim.with_host(|host| save_file::save(host, path, self.saves_exactly)));
        let path = self.record_to.as_ref().filter(|_| self.refusal.is_none());
        let recorded = path.map(|path| self.sim.with_host(|host| save_file::record(host, path)));
        let finished = observer.finish(&self.sim);
        saved.transpose()?;
        recorded.transpose()?;
        finished?;
        Ok(self.verdict)
    }

    pub fn refusal(&self) -> Option<&Fault> {
        self.refusal.as_ref()
    }

    pub fn take_profile(&mut self) -> Option<Profile> {
        self.profile.take()
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether a file has been reloaded since the last call, for enemies that are not there to
    /// show it: they failed to spawn, or all are gone.
    pub fn take_need_to_start_over(&mut self) -> bool {
        let is_over = !self.is_level_running
            && self.sim.host().stages().next().is_none()
            && self.sim.host().is_empty();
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
            if self.save_check.is_some() || self.rollback_check.is_some() || self.client.is_some() {
                self.recent.push(timed.event);
            }
        }
        Ok(())
    }

    fn check_twins(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        let (host, events) = (self.sim.host(), &self.recent);
        let of_saves = self.save_check.as_mut().and_then(|check| check.check(host, events));
        let of_rollback = self.rollback_check.as_mut().and_then(|check| check.check(host, events));
        self.save_check.take_if(|_| of_saves.is_some());
        self.rollback_check.take_if(|_| of_rollback.is_some());
        for problem in of_saves.into_iter().chain(of_rollback) {
            self.verdict = Verdict::Faulty;
            observer.record(Moment::now(&self.sim), problem)?;
        }
        Ok(())
    }

    fn replicate(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        if let Some(client) = &mut self.client {
            let verdict = self.sim.with_host(|host| client.follow(host, &self.recent, observer))?;
            self.verdict = self.verdict.max(verdict);
            // An `_sv` that cannot travel is a fault on the server.
            self.report_events(observer)?;
        }
        self.recent.clear();
        Ok(())
    }

    fn deal_hits(&mut self, observer: &mut impl Observer) -> io::Result<()> {
        let now = Moment::now(&self.sim);
        while let Some(hit) = self.hits.pop_front_if(|hit| hit.tick <= now.tick) {
            let Some(id) = self.first_enemy else {
                warn_of_miss(hit, "no enemy has spawned yet");
                continue;
            };
            self.save_check.iter_mut().for_each(|check| drop(check.twin.hit(id, hit.damage)));
            self.rollback_check.iter_mut().for_each(|check| check.note_hit(id, hit.damage));
            match self.sim.hit(id, hit.damage) {
                Ok(outcome) => observer.hit(now, id, outcome)?,
                Err(error) => warn_of_miss(hit, &error.to_string()),
            }
            self.report_events(observer)?;
        }
        Ok(())
    }
}

/// A game with the target spawned or the save loaded, and why the target was refused if it was.
fn start(
    game: &Game,
    builder: HostBuilder,
    options: &ScenarioOptions,
) -> Result<(Sim, Option<Fault>), Failure> {
    let mut host = game::build(builder).map_err(usage)?;
    if let Some(path) = &options.state.load {
        save_file::load(&mut host, path)?;
    }
    options.host.apply_to_host(&mut host).map_err(usage)?;
    let mut sim = (Sim::new(host).dt(options.time.dt))
        .dps(options.players.dps)
        .shots(options.players.shots)
        .bombs(options.players.bombs.iter().copied())
        .players(options.players.players(game));

    let mut spawn_all =
        |base| options.enemy.spawns(game, base).try_for_each(|spawn| sim.spawn(spawn).map(drop));
    let started = match options.target.as_deref().map(Target::named) {
        Some(Target::Script(path)) => spawn_all(Spawn::script(path)),
        Some(Target::Kind(name)) => spawn_all(Spawn::kind(name)),
        Some(Target::Level(path)) => {
            options.enemy.refuse_for_level(&path)?;
            if let Some(size) =
                size_of_level(sim.host(), &path).filter(|_| sim.host().bounds().is_none())
            {
                sim.with_host(|host| host.set_bullet_bounds(Vec2::ZERO, size)).map_err(usage)?;
            }
            sim.start_frame(&path).map(drop)
        }
        Some(Target::Stage(path)) => {
            let params = options.enemy.params_for_stage(&path)?;
            sim.start_stage(&path, params).map(drop)
        }
        Some(Target::Bullet(path)) => {
            options.enemy.refuse_for_bullet(&path)?;
            // BulletML has no edges and no hits, so its bullets are left to go where the file sends them.
            let definition = match path.to_ascii_lowercase().ends_with(".xml") {
                true => json!({ "bulletml": path, "edge": "keep", "pierce": true }),
                false => json!(path),
            };
            let volley = Volley::at(options.enemy.start(game));
            sim.with_host(|host| {
                host.bullet_kind(definition).and_then(|kind| host.fire(&kind, volley))
            })
        }
        // Records the events of the load.
        None => sim.with_host(|_| Ok(())),
    };
    Ok((sim, started.err().map(Fault::from)))
}

/// The size that a level gives itself. One that does not load is reported when it is played.
pub fn size_of_level(host: &ScriptHost, path: &str) -> Option<Vec2> {
    let frame = host.load_frame(path).ok()?;
    let side = |key| frame.extra()[key].as_f64().filter(|side| *side >= 1.0);
    Some(Vec2::new(side("width")? as f32, side("height")? as f32))
}

pub fn usage(error: crate::Error) -> Failure {
    Failure::Usage(error.to_string())
}

fn warn_of_miss(Hit { tick, damage }: Hit, why: &str) {
    warn(format_args!("--hit {tick}:{damage} hit nothing: {why}"));
}
