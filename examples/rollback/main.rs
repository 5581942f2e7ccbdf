//! Two peers fight the Warden with rollback netcode: ggrs, over UDP on loopback, with delay and loss.
//!
//! `cargo run --release --example rollback`

mod game;
mod socket;

use std::error::Error;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use game::{Game, Session, autopilot};
use ggrs::{
    DesyncDetection, GgrsError, GgrsEvent, P2PSession, PlayerType, SessionBuilder, SessionState,
};
use socket::PoorSocket;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Long enough to win.
const FRAMES: i32 = 3000;
/// Five times as fast as life, so the socket's delay is of three to seven frames.
const FRAME_TIME: Duration = Duration::from_micros(3333);
const PATIENCE: Duration = Duration::from_secs(60);

struct Peer {
    player: usize,
    session: P2PSession<Session>,
    game: Game,
    /// The last frame that has been played with both players' true input.
    settled: i32,
}

impl Peer {
    fn new(player: usize, socket: PoorSocket, other: SocketAddr) -> Result<Self> {
        let session = SessionBuilder::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(other), 1 - player)?
            .start_p2p_session(socket)?;
        Ok(Self { player, session, game: Game::new()?, settled: -1 })
    }

    fn step(&mut self) -> Result<()> {
        self.session.poll_remote_clients();
        for event in self.session.events() {
            if matches!(event, GgrsEvent::DesyncDetected { .. } | GgrsEvent::Disconnected { .. }) {
                return Err(format!("player {}: {event:?}", self.player).into());
            }
        }
        if self.session.current_state() == SessionState::Running {
            let confirmed = self.session.confirmed_frame().min(self.session.current_frame() - 1);
            self.session.add_local_input(
                self.player,
                autopilot(self.player, self.session.current_frame()),
            )?;
            match self.session.advance_frame() {
                Err(GgrsError::PredictionThreshold) => return Ok(()),
                requests => {
                    requests?.into_iter().try_for_each(|request| self.game.handle(request))?
                }
            }
            self.settled = confirmed;
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let ((one, one_address), (other, other_address)) = (PoorSocket::bind(1)?, PoorSocket::bind(2)?);
    let mut peers = [Peer::new(0, one, other_address)?, Peer::new(1, other, one_address)?];
    let started = Instant::now();
    while peers.iter().any(|peer| peer.settled < FRAMES) {
        if started.elapsed() > PATIENCE {
            return Err("the peers have not finished in time".into());
        }
        peers.iter_mut().try_for_each(Peer::step)?;
        std::thread::sleep(FRAME_TIME);
    }
    for Peer { player, game, .. } in &peers {
        let Game { host, boss, arena, rollbacks, sounds_played, digests, .. } = game;
        let fate = if host.contains(*boss) { "lives" } else { "is dead" };
        println!(
            "Player {player}: the Warden {fate}; {} points, {} hits taken.",
            arena.score, arena.hits_taken
        );
        println!(
            "  {rollbacks} rollbacks, {sounds_played} sounds, digest {:016x}",
            digests[FRAMES as usize]
        );
    }
    let [one, other] = peers.each_ref().map(|peer| &peer.game.digests[..=FRAMES as usize]);
    if one != other {
        return Err("the peers' digests differ".into());
    }
    println!("The digests of all {FRAMES} frames are equal.");
    Ok(())
}

#[test]
fn the_fight_passes_a_sync_test() -> Result<()> {
    let fight = |distance| -> Result<Game> {
        let mut session = SessionBuilder::<Session>::new()
            .with_check_distance(distance)
            .start_synctest_session()?;
        let mut game = Game::new()?;
        for frame in 0..FRAMES {
            (0..2)
                .try_for_each(|player| session.add_local_input(player, autopilot(player, frame)))?;
            session.advance_frame()?.into_iter().try_for_each(|request| game.handle(request))?;
        }
        Ok(game)
    };
    let (rolled_back, unbroken) = (fight(7)?, fight(0)?);
    assert!(rolled_back.rollbacks > 1000 && !rolled_back.host.contains(rolled_back.boss));
    assert!(rolled_back.digests == unbroken.digests);
    assert!(unbroken.sounds_played > 0);
    assert_eq!(rolled_back.sounds_played, unbroken.sounds_played);
    Ok(())
}
