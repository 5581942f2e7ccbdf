//! Looking for mistakes, for tools.

use super::ScriptHost;
use crate::Lint;
use crate::state::recording::format::Call;
use crate::tools::lint;

impl ScriptHost {
    /// Finds the mistakes in one Lua file, level, kind, entity definition or manifest, without
    /// spawning anything. The file's name and folder say which it is.
    ///
    /// A Lua file is compiled and not run, but a manifest's classes are loaded into the group
    /// `world`. So use a host that is not playing.
    ///
    /// ```
    /// use script_host::{MemoryAssets, ScriptHost};
    ///
    /// let assets = MemoryAssets::new().with("crab.lua", "function on_spwan(entity) end");
    /// let lint = ScriptHost::builder().assets(assets).build()?.lint_file("crab.lua");
    /// assert!(lint.errors[0].message.ends_with("did you mean \"on_spawn\"?"));
    /// # Ok::<(), script_host::Error>(())
    /// ```
    pub fn lint_file(&mut self, path: &str) -> Lint {
        self.record(|| Call::LintFile(path.into()));
        lint::lint_file(&mut self.rt, path)
    }

    /// Finds the mistakes that show only in play: values that cannot be saved, and `_sv` fields
    /// that `initialize` did not declare. It costs as much as a save.
    pub fn lint(&mut self) -> Lint {
        self.record(|| Call::Lint);
        lint::lint_live(&mut self.rt)
    }
}
