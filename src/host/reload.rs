//! Hot reload.

use super::ScriptHost;
use crate::content::assets::clean_path;
use crate::state::recording::format::Call;
use crate::state::reload;
use crate::{Fault, Result};

impl ScriptHost {
    /// Reads a Lua file again and gives its new code to every VM that uses it, directly or by
    /// `require`. Running state stays; `on_reload` is called, a suspended script is revived, and the
    /// current phase starts again. For a JSON file, later spawns get the new definition.
    ///
    /// A mod's override or patch reloads its target, and a manifest reloads the scripts that it has
    /// begun or ceased to change.
    ///
    /// # Errors
    ///
    /// If the new file cannot be read or does not load. The old code then goes on running, and the
    /// failure is also queued as an [`Event::Fault`](crate::Event::Fault).
    pub fn reload(&mut self, path: &str) -> Result<()> {
        self.record(|| Call::Reload(path.into()));

        let result = clean_path(path)
            .map_err(Into::into)
            .and_then(|path| reload::reload(&mut self.rt, &path, &mut self.reloads));
        result.inspect_err(|error| self.rt.world.outbox.fault(Fault::from(error.clone())))
    }

    /// Reloads the files that the watcher has seen change. Every tick starts with this, so only a
    /// paused game needs to call it.
    #[cfg(feature = "hot-reload")]
    #[inline]
    pub fn reload_changed(&mut self) {
        if let Some(watcher) = &self.watcher {
            for path in watcher.changed_files() {
                // A failure is in the event queue.
                let _ = self.reload(&path);
            }
        }
    }
}
