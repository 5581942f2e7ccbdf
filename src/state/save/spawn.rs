//! One enemy's definition in a save's form, which recordings use too.

use serde::{Deserialize, Serialize};

use super::format;
use super::tables::Tables;
use crate::{Result, Spawn};

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSpawn(format::Definition, format::Shared);

impl SavedSpawn {
    pub fn of(Spawn(definition): &Spawn) -> Self {
        let mut tables = Tables::default();
        Self(tables.save(definition), tables.into_saved())
    }

    pub fn into_spawn(self) -> Result<Spawn> {
        Ok(Spawn(Tables::from_saved(self.1)?.load(&self.0)))
    }
}
