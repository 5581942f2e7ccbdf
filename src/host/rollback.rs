//! Checkpoints, rollback and digests.

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use super::ScriptHost;
use crate::scripting::runtime::Config;
use crate::state::recording::Recorder;
use crate::state::rollback::RuntimeCheckpoint;
use crate::{Error, Result};

/// A host exactly as it was at one moment, waiting tasks and closures included, for
/// [`ScriptHost::rollback`].
///
/// It is cheap to clone, and is `Send + Sync`. It suits only the host that made it, and has no form as
/// bytes; for that, use a [`Save`](crate::Save).
#[derive(Clone)]
pub struct Checkpoint(Arc<Contents>);

struct Contents {
    /// Says which host it is of.
    config: Weak<Config>,
    reloads: u64,
    runtime: RuntimeCheckpoint,
    recorder: Option<Recorder>,
}

impl Checkpoint {
    /// What [`ScriptHost::ticks`] gave at that moment.
    pub fn ticks(&self) -> u64 {
        self.0.runtime.ticks()
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").field("ticks", &self.ticks()).finish_non_exhaustive()
    }
}

impl ScriptHost {
    /// Captures this moment. It runs no script, and copies only the VMs that have run since the last one.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the host has an [`on_new_vm`](crate::HostBuilder::on_new_vm) hook.
    pub fn checkpoint(&mut self) -> Result<Checkpoint> {
        let runtime =
            self.rt.config.vm_hooks.is_empty().then(|| RuntimeCheckpoint::of(&mut self.rt));
        let reason =
            "a host with `on_new_vm` cannot take one; add functions with `action` and `query`";
        Ok(Checkpoint(Arc::new(Contents {
            runtime: runtime.flatten().ok_or_else(|| Error::invalid("checkpoint", reason))?,
            config: Arc::downgrade(&self.rt.config),
            reloads: self.reloads,
            recorder: self.recorder.as_mut().map(|recorder| recorder.checkpoint(&self.rt)),
        })))
    }

    /// Puts the host back as it was, or forward to a checkpoint that an earlier rollback left behind.
    /// The same calls then give the same events.
    ///
    /// It runs no script and sends no event. Ids, players, undrained events and quotas are as they
    /// were, and so is the recording. The next delta replaces all that replicas have.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the checkpoint is another host's, or a file has been reloaded since it was
    /// taken. The host is then unchanged.
    pub fn rollback(&mut self, Checkpoint(to): &Checkpoint) -> Result<()> {
        if to.config.as_ptr() != Arc::as_ptr(&self.rt.config) {
            return Err(Error::invalid("rollback", "the checkpoint is another host's"));
        }
        if to.reloads != self.reloads {
            return Err(Error::invalid(
                "rollback",
                "a file has been reloaded since the checkpoint",
            ));
        }
        if let Some((recorder, earlier)) = self.recorder.as_mut().zip(to.recorder.as_ref()) {
            recorder.rollback(&self.rt, earlier);
        }
        to.runtime.restore(&mut self.rt);
        self.replicator.forget(&mut self.rt);
        Ok(())
    }

    /// A digest of every event so far, of the entities' states, of the random streams, and of when each
    /// task and timer is due. It is cheap enough for every frame.
    ///
    /// Equal histories give equal digests in any process, whenever their events were drained. A script's
    /// own variables count only once they affect one of those things.
    pub fn digest(&self) -> u64 {
        crate::state::digest::digest(&self.rt)
    }

    /// How often [`max_callback_time`](crate::HostBuilder::max_callback_time) has ended a call. No
    /// other run need repeat that, so peers and replays may differ once this is above 0. A rollback
    /// does not lower it.
    pub fn timeouts(&self) -> u64 {
        self.rt.config.limits.timeouts.0.load(Ordering::Relaxed)
    }
}
