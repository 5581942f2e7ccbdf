//! The values that the game shares with its scripts and levels.

use super::ScriptHost;
use crate::state::recording::format::Call;
use crate::{Event, Json, Name, Result};

impl ScriptHost {
    /// Changes a value that scripts read with `game:get_setting` and levels with `if_setting`. Null removes it.
    /// A change gives an [`Event::SettingChanged`].
    ///
    /// # Errors
    ///
    /// [`Error::Limit`](crate::Error::Limit) if the value nests too deeply.
    pub fn set_setting(&mut self, name: impl Into<Name>, value: impl Into<Json>) -> Result<()> {
        let (name, value) = (name.into(), value.into().merged());
        self.check_nesting(&value)?;
        if *self.setting(&name).unwrap_or(&Json::NULL) != value {
            self.record(|| Call::SetSetting(name.to_string(), value.clone()));
            self.rt.world.settings.set(name.clone(), value.clone());
            self.rt.world.outbox.push(Event::SettingChanged { name, value });
        }
        Ok(())
    }

    /// The value of a setting.
    pub fn setting(&self, name: &str) -> Option<&Json> {
        self.rt.world.settings.get(name)
    }
}
