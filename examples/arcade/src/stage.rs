//! One stage of a run: a level file or a stage script.

use script_host::{Frame, Json, ScriptHost};

const SCRIPT_SUFFIX: &str = ".stage.lua";

pub struct Stage {
    /// From the asset root.
    pub path: String,
    /// The last good copy of a level file. A stage script has none.
    level: Option<Frame>,
}

impl Stage {
    pub fn is_script(path: &str) -> bool {
        path.ends_with(SCRIPT_SUFFIX)
    }

    pub fn load(host: &ScriptHost, path: &str) -> script_host::Result<Self> {
        let level = if Self::is_script(path) { None } else { Some(host.load_frame(path)?) };
        Ok(Self { path: path.into(), level })
    }

    /// A level's `name`, or a script's file name.
    pub fn name(&self) -> &str {
        match &self.level {
            Some(level) => level.name().unwrap_or_default(),
            None => {
                let file = self.path.rsplit(['/', '\\']).next().unwrap_or_default();
                file.trim_end_matches(SCRIPT_SUFFIX)
            }
        }
    }

    pub fn is_in_the_abyss(&self) -> bool {
        self.level.as_ref().is_none_or(|level| level.extra()["background"] == "abyss")
    }

    /// A script starts frames of its own, and ends with `StageEnded` instead.
    pub fn ends_with_its_frame(&self) -> bool {
        self.level.is_some()
    }

    /// Reads a level again, to pick up edits. If that fails, the last good copy stays.
    pub fn refresh(&mut self, host: &ScriptHost) -> script_host::Result<()> {
        *self = Self::load(host, &self.path)?;
        Ok(())
    }

    pub fn start(&self, host: &mut ScriptHost) -> script_host::Result<()> {
        match &self.level {
            Some(level) => _ = host.start_frame(level, [0.0, 0.0]),
            None => _ = host.start_stage(&self.path, Json::NULL)?,
        }
        Ok(())
    }
}
