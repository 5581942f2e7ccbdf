//! Saving, loading and replicating.

use super::ScriptHost;
use crate::state::recording::format::Call;
use crate::state::save;
use crate::{Delta, Result, Save, Snapshot};

impl ScriptHost {
    /// Captures all that is needed to carry on from this moment, in a form that suits patches: a load
    /// runs the scripts' hooks, and starts their phases again. It runs no script.
    ///
    /// # Errors
    ///
    /// [`Error::Unsaveable`](crate::Error::Unsaveable), with the path of a value that cannot be
    /// saved, such as a coroutine. See also
    /// [`HostBuilder::lenient_saves`](crate::HostBuilder::lenient_saves).
    pub fn save(&mut self) -> Result<Save> {
        self.record(|| Call::Save);
        save::save(&mut self.rt)
    }

    /// Captures this moment with its waiting tasks, coroutines, listeners and timers. It runs no script.
    ///
    /// After a load, in any process, the same calls give the same events and the same
    /// [`digest`](Self::digest). The scripts that use a file which has changed since are loaded as from
    /// [`save`](Self::save) instead, with a warning that names the file.
    ///
    /// ```
    /// use script_host::{ScriptHost, Spawn};
    ///
    /// let (mut host, mut joiner) = (ScriptHost::builder().build()?, ScriptHost::builder().build()?);
    /// host.spawn(Spawn::kind("warden"))?;
    /// (0..200).for_each(|_| host.tick(1.0 / 60.0));
    ///
    /// joiner.load(&host.save_exact()?)?;
    /// for peer in [&mut host, &mut joiner] {
    ///     (0..200).for_each(|_| peer.tick(1.0 / 60.0));
    /// }
    /// assert_eq!(joiner.digest(), host.digest());
    /// # Ok::<(), script_host::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Unsaveable`](crate::Error::Unsaveable), with the path or the line of what cannot be
    /// held, such as a task that waits inside a metamethod.
    pub fn save_exact(&mut self) -> Result<Save> {
        self.record(|| Call::SaveExact);
        save::save_exact(&mut self.rt)
    }

    /// Replaces everything with a save. The event queue then starts with
    /// [`Event::Reset`](crate::Event::Reset), and a `Spawned` marked as restored for each entity.
    ///
    /// Scripts that the host has read already keep the code that it is running.
    ///
    /// # Errors
    ///
    /// If the save is malformed, a script is missing or lacks something that the save names, or a
    /// hook fails. The host and its queue are then exactly as they were.
    pub fn load(&mut self, save: &Save) -> Result<()> {
        self.record(|| Call::Load(save.to_bytes()));
        let loaded = save::load(&self.rt, save)?;
        let has_clients = self.replicator.flush(&mut self.rt);
        self.rt = loaded;
        self.recorder.iter_mut().for_each(|recorder| recorder.note_load());
        if has_clients {
            self.replicator.restart_from_load(&mut self.rt);
        }
        Ok(())
    }

    /// A digest of all that a save would hold, with which two peers can see that they agree. It
    /// costs as much as a save, and misses waiting tasks; see [`digest`](Self::digest).
    /// A value that cannot be saved counts as nil.
    ///
    /// # Errors
    ///
    /// [`Error::Script`](crate::Error::Script) if a script has built data too costly to walk.
    pub fn checksum(&mut self) -> Result<u64> {
        self.record(|| Call::Checksum);
        save::checksum(&mut self.rt)
    }

    /// The whole public state, for a [`Replica`](crate::Replica) that joins. It disturbs no other:
    /// the next delta suits them all.
    pub fn snapshot(&mut self) -> Snapshot {
        self.record(|| Call::Snapshot);
        self.replicator.snapshot(&mut self.rt)
    }

    /// All that has changed in the public state since the last delta, over any number of ticks.
    /// Send each one to every replica, in order.
    pub fn take_delta(&mut self) -> Delta {
        self.record(|| Call::TakeDelta);
        self.replicator.delta(&mut self.rt)
    }
}
