//! Two ships against the Warden, as ggrs wants a game: it saves, loads and advances on request.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use ggrs::{GgrsRequest, PredictRepeatLast};
use script_host::glam::Vec2;
use script_host::{Action, Checkpoint, EntityId, Event, Name, Player, Result, ScriptHost, Spawn};

const DT: f32 = 1.0 / 60.0;
const SHIP_SPEED: f32 = 240.0;
const DAMAGE: f32 = 2.5;
/// Further back than ggrs ever goes.
const REMEMBERED_TICKS: u64 = 60;

/// Up or down, and whether the fire button is held.
pub type Input = (i8, bool);

#[derive(Debug)]
pub struct Session;

impl ggrs::Config for Session {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    type State = (Checkpoint, Arena);
    type Address = SocketAddr;
}

/// The game's own state, which is rolled back beside the host.
#[derive(Clone)]
pub struct Arena {
    ships: [Vec2; 2],
    /// Each one's position and velocity.
    bullets: Vec<[Vec2; 2]>,
    pub hits_taken: u32,
    pub score: i64,
}

pub struct Game {
    pub host: ScriptHost,
    pub boss: EntityId,
    pub arena: Arena,
    /// The host's digest after each frame, as that was last played.
    pub digests: Vec<u64>,
    /// The sounds of recent ticks. This is not rolled back, so a tick that runs again stays silent.
    heard: BTreeSet<(u64, Option<EntityId>, Name)>,
    pub sounds_played: u32,
    pub rollbacks: u32,
}

/// What a player does in a frame. It changes often, so that predictions often fail.
pub fn autopilot(player: usize, frame: i32) -> Input {
    let beat = frame / (11 + 6 * player as i32);
    ((beat * beat % 7 % 3 - 1) as i8, beat % 5 != 0)
}

impl Game {
    pub fn new() -> Result<Self> {
        let builder = ScriptHost::builder().asset_dir(env!("CARGO_MANIFEST_DIR")).seed(7);
        // A limit on wall time could end a call on one peer alone. The others keep scripts bounded.
        let mut host = builder.strict_limits().max_callback_time(Duration::MAX).build()?;
        let boss = host.spawn(Spawn::kind("warden").at([700.0, 300.0]))?;
        let ships = [Vec2::new(100.0, 200.0), Vec2::new(100.0, 400.0)];
        let arena = Arena { ships, bullets: Vec::new(), hits_taken: 0, score: 0 };
        Ok(Self {
            host,
            boss,
            arena,
            digests: Vec::new(),
            heard: BTreeSet::new(),
            sounds_played: 0,
            rollbacks: 0,
        })
    }

    pub fn handle(&mut self, request: GgrsRequest<Session>) -> Result<()> {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let checksum =
                    u128::from(self.host.digest()) | u128::from(self.arena.hits_taken) << 64;
                cell.save(
                    frame,
                    Some((self.host.checkpoint()?, self.arena.clone())),
                    Some(checksum),
                );
            }
            GgrsRequest::LoadGameState { cell, frame } => {
                let (checkpoint, arena) = cell.load().expect("ggrs loads only what it has saved");
                self.host.rollback(&checkpoint)?;
                self.digests.truncate(frame as usize);
                (self.arena, self.rollbacks) = (arena, self.rollbacks + 1);
            }
            GgrsRequest::AdvanceFrame { inputs } => self.advance([inputs[0].0, inputs[1].0])?,
        }
        Ok(())
    }

    fn advance(&mut self, inputs: [Input; 2]) -> Result<()> {
        for (ship, (steer, _)) in self.arena.ships.iter_mut().zip(inputs) {
            ship.y = (ship.y + f32::from(steer) * SHIP_SPEED * DT).clamp(0.0, 600.0);
        }
        self.host.set_players((0..).zip(self.arena.ships).map(|(id, ship)| Player::new(id, ship)));
        self.host.tick(DT);
        for (player, _) in (0..).zip(inputs).filter(|(_, (_, fires))| *fires) {
            self.shoot(player)?;
        }
        self.move_bullets();
        self.host.drain_events().try_for_each(|event| self.apply(event))?;
        self.digests.push(self.host.digest());
        Ok(())
    }

    /// Hits the oldest enemy that can be hurt.
    fn shoot(&mut self, player: u64) -> Result<()> {
        for id in Vec::from_iter(self.host.states().map(|(id, _)| id)) {
            if self.host.hit(id, DAMAGE, player)?.dealt > 0.0 {
                break;
            }
        }
        Ok(())
    }

    fn move_bullets(&mut self) {
        let Arena { ships, bullets, hits_taken, .. } = &mut self.arena;
        bullets.retain_mut(|[position, velocity]| {
            *position += *velocity * DT;
            let hits = ships.iter().any(|ship| ship.distance(*position) < 8.0);
            *hits_taken += u32::from(hits);
            !hits && position.length() < 2000.0
        });
    }

    fn apply(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Action { action: Action::SpawnBullet { position, velocity, .. }, .. } => {
                self.arena.bullets.push([position, velocity]);
            }
            Event::Action { action: Action::AddScore { points, .. }, .. } => {
                self.arena.score += points
            }
            Event::Action { entity, action: Action::PlaySound { sound, .. }, .. } => {
                let now = self.host.ticks();
                self.heard.retain(|&(tick, ..)| tick + REMEMBERED_TICKS > now);
                self.sounds_played += u32::from(self.heard.insert((now, entity, sound)));
            }
            Event::Fault(fault) => return Err(fault.into()),
            _ => {}
        }
        Ok(())
    }
}
