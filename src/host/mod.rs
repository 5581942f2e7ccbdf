//! [`ScriptHost`], the one object that a game talks to.

mod builder;
mod bullets;
mod entities;
mod limits;
mod lint;
mod mods;
mod project;
mod reload;
mod replay;
mod rollback;
mod scripts;
mod settings;
pub mod sim;
mod stages;
mod state;
#[cfg(test)]
mod tests;
#[cfg(feature = "cli")]
mod trial;

use std::fmt;

pub use builder::HostBuilder;
use glam::Vec2;
pub use replay::{Bookmark, Replay};
pub use rollback::Checkpoint;

use crate::bullet::Settings;
use crate::scripting::runtime::Runtime;
use crate::scripting::{lifecycle, stats};
use crate::state::recording::format::Call;
use crate::state::replicate::Replicator;
use crate::world::Clock;
use crate::{Error, Events, Fault, Frame, FrameId, Player, Result};

/// Runs a game's enemies. The game passes plain data in, calls [`tick`](Self::tick), and drains
/// plain data out.
///
/// With the default `send` feature it is `Send + Sync`. See the [crate's front page](crate) for
/// an example.
pub struct ScriptHost {
    rt: Runtime,
    replicator: Replicator,
    recorder: Option<Box<crate::state::recording::Recorder>>,
    /// How many reloads there have been. No rollback crosses one.
    reloads: u64,
    #[cfg(feature = "hot-reload")]
    watcher: Option<std::sync::Arc<crate::state::reload::Watcher>>,
}

impl ScriptHost {
    /// Starts to configure a host.
    pub fn builder() -> HostBuilder {
        HostBuilder::default()
    }

    /// Replaces the players that enemies see. One whose position, velocity or radius is not finite is
    /// left out, with an [`Event::Fault`](crate::Event::Fault).
    pub fn set_players(&mut self, players: impl IntoIterator<Item = Player>) {
        let world = &mut self.rt.world;
        world.players.clear();
        world.players.extend(players);
        if let Some(recorder) = &mut self.recorder {
            recorder.note_call(&self.rt, Call::set_players(&self.rt.world.players));
        }
        let world = &mut self.rt.world;
        for player in world.players.extract_if(.., |player| !player.is_finite()) {
            let reason = match player.has_sound_radii() {
                true => format!("player {} is not at a finite position and velocity", player.id),
                false => {
                    format!("player {} has a radius that is negative or not finite", player.id)
                }
            };
            world.outbox.fault(Fault::from(Error::invalid("set_players", reason)));
        }
    }

    /// The players that were last set.
    pub fn players(&self) -> &[Player] {
        &self.rt.world.players
    }

    /// Advances everything by `dt` seconds.
    ///
    /// Zero runs nothing, but renews the limits for one tick, so a paused game should go on calling
    /// this. A `dt` that is negative, not finite or over an hour changes nothing, and is reported as an [`Event::Fault`](crate::Event::Fault).
    pub fn tick(&mut self, dt: f32) {
        #[cfg(feature = "hot-reload")]
        if Clock::accepts(dt) {
            self.reload_changed();
        }
        self.record(|| Call::Tick(dt));
        if Clock::accepts(dt) {
            lifecycle::tick(&mut self.rt, dt);
            self.replicator.note_tick(&mut self.rt, dt);
            if let Some(recorder) = &mut self.recorder {
                recorder.note_tick(&self.rt);
            }
        } else if dt == 0.0 {
            self.rt.renew_budgets();
        } else {
            let reason = format!("`dt` must be between 0 and {} seconds, got {dt}", Clock::MAX_DT);
            self.rt.world.outbox.fault(Fault::from(Error::invalid("tick", reason)));
        }
    }

    /// How many ticks have run.
    pub fn ticks(&self) -> u64 {
        self.rt.world.clock.ticks
    }

    /// The simulated seconds that have passed.
    pub fn time(&self) -> f64 {
        self.rt.world.clock.now
    }

    /// What the host holds, and what each script costs.
    pub fn stats(&self) -> crate::Stats {
        stats::collect(&self.rt)
    }

    /// Takes every event since the last drain, oldest first.
    #[inline]
    pub fn drain_events(&mut self) -> Events {
        if self.rt.world.outbox.len() > 0 {
            self.record(|| Call::DrainEvents);
        }
        self.rt.world.outbox.drain()
    }

    /// Reads a level frame from the assets, as the mods have changed it.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if it is missing or malformed.
    pub fn load_frame(&self, path: &str) -> Result<Frame> {
        Ok(self.rt.mods.read_frame(&self.rt.config.files, path)?)
    }

    /// Starts to play a frame, with `offset` added to its positions and waypoints. Frames may
    /// overlap. An enemy that cannot be spawned gives a fault, and the others go on.
    pub fn start_frame(&mut self, frame: &Frame, offset: impl Into<Vec2>) -> FrameId {
        let offset = offset.into();
        self.record(|| Call::StartFrame {
            path: frame.path().into(),
            text: frame.own_text().map(String::from),
            offset: offset.into(),
        });
        self.rt.broken.clear();
        lifecycle::start_frame(&mut self.rt, frame, offset)
    }

    /// Cancels a frame's remaining spawns and events, and tells whether it had any left. The
    /// enemies that it has spawned stay.
    pub fn stop_frame(&mut self, frame: FrameId) -> bool {
        self.record(|| Call::StopFrame(frame.0));
        self.rt.world.schedule.stop(frame)
    }

    /// Moves the rectangle outside which a pattern enemy that is moving away is despawned. Entities that
    /// [follow the bounds](crate::Spawn::follow_bounds) move as far as its `min` does.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a corner is NaN or `min` is beyond `max`.
    pub fn set_bounds(&mut self, min: impl Into<Vec2>, max: impl Into<Vec2>) -> Result<()> {
        let [min, max] = rectangle(min.into(), max.into())?;
        self.record(|| Call::SetBounds(min.into(), max.into()));
        self.rt.world.set_bounds([min, max]);
        let bounds = Some([min.into(), max.into()]);
        self.change_settings(
            |old| if old.has_own_bounds { old } else { Settings { bounds, ..old } },
        );
        Ok(())
    }

    /// The least and the greatest corner of the bounds.
    pub fn bounds(&self) -> Option<[Vec2; 2]> {
        self.rt.world.bounds
    }

    /// Restarts a level: removes every entity and bullet, stops every frame and stage, and resets the clock, the
    /// random streams and the groups' VMs. Players, bounds, settings and undrained events stay, and ids go on
    /// counting.
    pub fn clear(&mut self) {
        self.record(|| Call::Clear);
        let has_clients = self.replicator.flush(&mut self.rt);
        lifecycle::clear(&mut self.rt);
        if has_clients {
            self.replicator.restart(&mut self.rt);
        }
    }
}

fn rectangle(min: Vec2, max: Vec2) -> Result<[Vec2; 2]> {
    match min.cmple(max).all() {
        true => Ok([min, max]),
        false => Err(Error::invalid("bounds", format!("{min} to {max} is not a rectangle"))),
    }
}

impl fmt::Debug for ScriptHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("ScriptHost").field("ticks", &self.ticks()))
            .field("entities", &self.len())
            .finish_non_exhaustive()
    }
}
