//! A headless reference game, with players, bullets and hits, for testing enemies without a window.
//!
//! ```
//! use script_host::{ScriptHost, Spawn, sim::Sim};
//!
//! let mut sim = Sim::new(ScriptHost::builder().build()?).dps(5.0);
//! let crab = sim.spawn(Spawn::script("scripts/enemies/boss_crab.lua").at([700.0, 300.0]))?;
//! sim.run(30.0);
//!
//! assert_eq!(sim.faults().next(), None);
//! assert!(!sim.host().contains(crab), "100 health should not last 30 s");
//! assert_eq!(sim.score(), 5000);
//! # Ok::<(), script_host::Error>(())
//! ```

use glam::Vec2;

use super::replay::{Playback, Replay};
use crate::{
    Action, EntityId, Event, Fault, FrameId, HitOutcome, Json, Player, Queries, Result, ScriptHost,
    Spawn,
};
use crate::{BulletKind, Difference, Name, Selector, Volley};

/// Seconds after which a bullet that has hit nothing is dropped.
const BULLET_LIFE: f32 = 10.0;
/// How near a bullet must pass to hit a player, in pixels.
const PLAYER_RADIUS: f32 = 8.0;

/// The screen, for a host whose bullets have no bounds.
const SCREEN: Vec2 = Vec2::new(800.0, 600.0);
/// For an enemy that the players shoot at, if it has none.
const TARGET_RADIUS: f32 = 12.0;
/// How many enemies are tried for one that is not shielded. A boss has few minions, and a crowd stays cheap.
const CANDIDATES: usize = 64;
/// Of the players' shots, in pixels a second.
const SHOT_SPEED: f32 = 900.0;

/// A game around a [`ScriptHost`]. It moves players, keeps score, records every event, and can shoot, bomb
/// and wear the enemies down. Players count their hits, but never die of them.
///
/// Native bullets are the host's. It moves those of [`Action::SpawnBullet`] itself, as a game would.
#[derive(Debug)]
pub struct Sim {
    host: ScriptHost,
    dt: f32,
    dps: f32,
    /// The kind of the players' shots, and how many each fires in a second.
    shots: Option<(BulletKind, f32)>,
    bombs: Vec<u64>,
    bullets: Vec<Bullet>,
    events: Vec<Timed>,
    cleared: Vec<FrameId>,
    bullets_fired: u64,
    /// The host's own count of bullets when it was last read.
    native_fired: u64,
    player_hits: u64,
    grazes: u64,
    score: i64,
    /// Present if it shows a replay.
    playback: Option<Playback>,
}

/// A bullet in flight that came as an [`Action::SpawnBullet`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bullet {
    /// In pixels.
    pub position: Vec2,
    /// In pixels per second.
    pub velocity: Vec2,
    /// Seconds since it was fired.
    pub age: f32,
    /// Who fired it.
    pub owner: Option<EntityId>,
    /// What the script attached.
    pub data: Json,
}

/// An event, and when it happened.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timed {
    /// The tick in or after which it happened; 0 before the first.
    pub tick: u64,
    /// The simulated seconds at the end of that tick.
    pub time: f64,
    /// What happened.
    pub event: Event,
}

impl Sim {
    /// A game at 60 ticks a second. If the host has no players, it gets one at 100, 300. If its bullets
    /// have no bounds, they get a screen of 800 by 600.
    pub fn new(mut host: ScriptHost) -> Self {
        if host.players().is_empty() {
            host.set_players([Player::new(0, [100.0, 300.0])]);
        }
        if host.bullets().settings().bounds.is_none() {
            host.set_bullet_bounds(Vec2::ZERO, SCREEN).expect("the screen is a rectangle");
        }
        Self::around(host, None)
    }

    /// A game that shows a replay. Each step plays one of its ticks, with its own length, players and hits.
    pub fn replaying(Replay { host, playback }: Replay) -> Self {
        let mut sim = Self::around(host, Some(playback));
        sim.record();
        sim
    }

    /// As [`Replay::difference`], if it shows a replay.
    pub fn difference(&self) -> Option<&Difference> {
        self.playback.as_ref()?.difference.as_ref()
    }

    /// As [`Replay::changed_files`], if it shows a replay.
    pub fn changed_files(&self) -> Vec<Name> {
        self.playback.iter().flat_map(|playback| playback.changed_files(&self.host)).collect()
    }

    fn around(host: ScriptHost, playback: Option<Playback>) -> Self {
        Self {
            native_fired: host.bullets().fired(),
            host,
            playback,
            dt: 1.0 / 60.0,
            dps: 0.0,
            shots: None,
            bombs: Vec::new(),
            grazes: 0,
            bullets: Vec::new(),
            events: Vec::new(),
            cleared: Vec::new(),
            bullets_fired: 0,
            player_hits: 0,
            score: 0,
        }
    }

    /// Sets the length of a tick, in seconds.
    #[must_use]
    pub fn dt(mut self, dt: f32) -> Self {
        self.dt = dt;
        self
    }

    /// Deals this much damage per second, a share after each tick, from source 0. It goes to the
    /// oldest enemy that it can hurt, so a shielded boss passes it on to its minions.
    #[must_use]
    pub fn dps(mut self, dps: f32) -> Self {
        self.dps = dps;
        self
    }

    /// Has each living player fire so many native shots a second, of 1 damage each, at the oldest enemy
    /// that has a [radius](ScriptHost::radius). One with no shield comes first. If none has a radius, the
    /// oldest gets one of 12.
    #[must_use]
    pub fn shots(mut self, per_second: f32) -> Self {
        let definition =
            serde_json::json!({ "sprite": "needle", "colour": "#5dffb0", "team": "player" });
        let kind = (per_second > 0.0).then(|| self.host.bullet_kind(definition).ok());
        self.shots = kind.flatten().map(|kind| (kind, per_second));
        self
    }

    /// Drops a [`bomb`](Self::bomb) after each of these ticks.
    #[must_use]
    pub fn bombs(mut self, ticks: impl IntoIterator<Item = u64>) -> Self {
        self.bombs = ticks.into_iter().collect();
        self
    }

    /// Replaces the players. One that has a velocity moves.
    #[must_use]
    pub fn players(mut self, players: impl IntoIterator<Item = Player>) -> Self {
        self.host.set_players(players);
        self
    }

    /// The host, to read from.
    pub fn host(&self) -> &ScriptHost {
        &self.host
    }

    /// Lets `body` use the host, and records the events that it causes.
    pub fn with_host<R>(&mut self, body: impl FnOnce(&mut ScriptHost) -> R) -> R {
        let result = body(&mut self.host);
        self.record();
        result
    }

    /// Runs `body`, during which `answers` answers scripts' queries.
    pub fn with_queries<R>(
        &mut self,
        answers: &mut dyn Queries,
        body: impl FnOnce(&mut Self) -> R,
    ) -> R {
        crate::scripting::api::answer_with(answers, || body(self))
    }

    /// Spawns an enemy.
    ///
    /// # Errors
    ///
    /// As [`ScriptHost::spawn`].
    pub fn spawn(&mut self, spawn: Spawn) -> Result<EntityId> {
        self.with_host(|host| host.spawn(spawn))
    }

    /// Loads a level frame and starts it, with no offset.
    ///
    /// # Errors
    ///
    /// As [`ScriptHost::load_frame`].
    pub fn start_frame(&mut self, path: &str) -> Result<FrameId> {
        let frame = self.host.load_frame(path)?;
        Ok(self.with_host(|host| host.start_frame(&frame, Vec2::ZERO)))
    }

    /// Starts a stage. If the host has no bounds, it gets a screen of 800 by 600.
    ///
    /// # Errors
    ///
    /// As [`ScriptHost::start_stage`].
    pub fn start_stage(&mut self, path: &str, params: impl Into<Json>) -> Result<crate::StageId> {
        if self.host.bounds().is_none() {
            self.host.set_bounds(Vec2::ZERO, SCREEN)?;
        }
        self.with_host(|host| host.start_stage(path, params))
    }

    /// Hits an enemy, from source 0.
    ///
    /// # Errors
    ///
    /// As [`ScriptHost::hit`].
    pub fn hit(&mut self, id: EntityId, damage: f32) -> Result<HitOutcome> {
        self.with_host(|host| host.hit(id, damage, 0))
    }

    /// Removes all of the enemies' bullets that are not immune, and gives how many.
    pub fn bomb(&mut self) -> usize {
        self.with_host(|host| host.cancel_bullets(&Selector::all())) + self.bullets.drain(..).len()
    }

    /// Plays one tick.
    pub fn step(&mut self) {
        if let Some(playback) = &mut self.playback {
            if let Some(dt) = playback.step(&mut self.host) {
                self.dt = dt;
                self.move_bullets();
            }
            return self.record();
        }
        let (before, then) = (self.host.ticks(), self.host.time());
        self.host.tick(self.dt);
        if self.host.ticks() > before {
            self.move_players();
            self.move_bullets();
            self.wear_down();
            self.shoot(then);
            self.bombs.contains(&self.host.ticks()).then(|| self.bomb());
        }
        self.record();
    }

    /// Plays the whole number of ticks nearest to `seconds`.
    pub fn run(&mut self, seconds: f32) {
        self.run_until(seconds, |_| false);
    }

    /// Plays until `done` holds after a tick, for at most `seconds`, and tells whether it held.
    pub fn run_until(&mut self, seconds: f32, mut done: impl FnMut(&Self) -> bool) -> bool {
        // One step with a bad `dt` is enough to have it reported.
        let ticks = if self.dt > 0.0 { (seconds / self.dt).round() as u64 } else { 1 };
        (0..ticks).any(|_| {
            self.step();
            done(self)
        })
    }

    /// Every event so far, or since [`take_events`](Self::take_events).
    pub fn events(&self) -> &[Timed] {
        &self.events
    }

    /// Hands over the recorded events, so that a long run does not pile them up.
    pub fn take_events(&mut self) -> Vec<Timed> {
        std::mem::take(&mut self.events)
    }

    /// The actions among the recorded events.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.events.iter().filter_map(|timed| match &timed.event {
            Event::Action { action, .. } => Some(action),
            _ => None,
        })
    }

    /// The faults among the recorded events.
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.events.iter().filter_map(|timed| match &timed.event {
            Event::Fault(fault) => Some(&**fault),
            _ => None,
        })
    }

    /// Whether a frame that [`start_frame`](Self::start_frame) started has spawned every enemy,
    /// and all of them are gone.
    pub fn is_cleared(&self, frame: FrameId) -> bool {
        self.cleared.contains(&frame)
    }

    /// The bullets in flight that came as actions. Each lasts ten seconds, or until it hits a player. For
    /// native ones, see [`ScriptHost::bullets`].
    pub fn bullets(&self) -> &[Bullet] {
        &self.bullets
    }

    /// How many bullets the enemies have fired in all.
    pub fn bullets_fired(&self) -> u64 {
        self.bullets_fired
    }

    /// How many bullets have hit a living player. One that came as an action does so within 8 pixels.
    pub fn player_hits(&self) -> u64 {
        self.player_hits
    }

    /// How many native bullets have grazed a player.
    pub fn grazes(&self) -> u64 {
        self.grazes
    }

    /// The sum of every `add_score`.
    pub fn score(&self) -> i64 {
        self.score
    }

    fn move_players(&mut self) {
        if self.host.players().iter().any(|player| player.velocity != Vec2::ZERO) {
            let mut players = self.host.players().to_vec();
            players.iter_mut().for_each(|player| player.position += player.velocity * self.dt);
            self.host.set_players(players);
        }
    }

    fn move_bullets(&mut self) {
        let players = self.host.players();
        self.bullets.retain_mut(|bullet| {
            let (from, step) = (bullet.position, bullet.velocity * self.dt);
            bullet.position += step;
            bullet.age += self.dt;
            // The whole step is tested, or a fast bullet would jump over a player.
            let hits = players.iter().filter(|player| player.alive).any(|player| {
                let along = (player.position - from).dot(step) / step.length_squared().max(1e-12);
                (from + step * along.clamp(0.0, 1.0)).distance(player.position) <= PLAYER_RADIUS
            });
            self.player_hits += u64::from(hits);
            !hits && bullet.age < BULLET_LIFE
        });
    }

    fn wear_down(&mut self) {
        if self.dps > 0.0 {
            let enemies: Vec<_> = self.host.states().map(|(id, _)| id).take(CANDIDATES).collect();
            let damage = (self.dps * self.dt).min(f32::MAX);
            for id in enemies {
                if self.host.hit(id, damage, 0).is_ok_and(|outcome| outcome.dealt > 0.0) {
                    break;
                }
            }
        }
    }

    /// At most one shot for each player in a tick. When they fire follows from the time alone, so a load
    /// or a rollback does not disturb it.
    fn shoot(&mut self, then: f64) {
        let Some((kind, rate)) = &self.shots else { return };
        let [before, now] = [then, self.host.time()].map(|time| (time * f64::from(*rate)).floor());
        if now <= before {
            return;
        }
        let sized = self.host.states().filter(|&(id, _)| self.host.radius(id) > Some(0.0));
        let sized = Vec::from_iter(sized.take(CANDIDATES));
        let exposed =
            sized.iter().find(|(id, _)| self.host.damage_scale(*id).is_ok_and(|scale| scale > 0.0));
        let Some(target) = exposed.or(sized.first()).copied().or_else(|| self.host.states().next())
        else {
            return;
        };
        if sized.is_empty() {
            _ = self.host.set_radius(target.0, TARGET_RADIUS);
        }
        for player in self.host.players().to_vec().into_iter().filter(|player| player.alive) {
            let way = target.1.position - player.position;
            let volley = Volley::at(player.position).angle(libm::atan2f(way.y, way.x).to_degrees());
            // When the host is full of bullets, the player's gun jams.
            _ = self.host.fire(kind, volley.speed(SHOT_SPEED).source(player.id));
        }
    }

    fn record(&mut self) {
        let fired = self.host.bullets().fired();
        let mut newly_fired =
            fired.saturating_sub(std::mem::replace(&mut self.native_fired, fired));
        let (tick, time) = (self.host.ticks(), self.host.time());
        // A replay drains its host as the recorded game did.
        let replayed = self.playback.as_mut().map(|playback| std::mem::take(&mut playback.events));
        let drained = replayed.is_none().then(|| self.host.drain_events());
        for event in replayed.into_iter().flatten().chain(drained.into_iter().flatten()) {
            match &event {
                Event::Action {
                    entity,
                    action: Action::SpawnBullet { position, velocity, data },
                } => {
                    self.bullets_fired += 1;
                    let (position, velocity, data) = (*position, *velocity, data.clone());
                    let owner = *entity;
                    self.bullets.push(Bullet { position, velocity, age: 0.0, owner, data });
                }
                Event::Action { action: Action::AddScore { points, .. }, .. } => {
                    self.score = self.score.saturating_add(*points);
                }
                Event::PlayerHit { .. } => self.player_hits += 1,
                Event::Grazed { .. } => self.grazes += 1,
                Event::Reset {} => (self.bullets, newly_fired) = (Vec::new(), 0),
                Event::FrameCleared { frame } => self.cleared.push(*frame),
                _ => {}
            }
            self.events.push(Timed { tick, time, event });
        }
        self.bullets_fired += newly_fired;
    }
}
