//! One file with the host's exact save, which has the bullets and the waiting tasks, and the game's own state.

use std::error::Error;
use std::fs;
use std::io::BufReader;
use std::path::Path;

use script_host::{Save, serde_json};
use serde::{Deserialize, Serialize};

use crate::events;
use crate::game::{Game, Pilot};
use crate::model::{Powerup, Run};

#[derive(Serialize, Deserialize)]
struct QuickSave {
    /// The file of the stage that was playing.
    stage: String,
    run: Run,
    powerups: Vec<Powerup>,
    host: Save,
}

pub fn save(game: &mut Game, path: &Path) -> Result<(), Box<dyn Error>> {
    let host = game.host.save_exact()?;
    let powerups = game.powerups();
    let (stage, run) = (game.stage().path.clone(), game.run.clone());
    let bytes = serde_json::to_vec(&QuickSave { stage, run, powerups, host })?;
    // A write that fails halfway must not cost the last save.
    let draft = path.with_added_extension("part");
    let written = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path));
    written.map_err(|error| in_file(path, error))
}

/// On an error, the game is as it was.
pub fn load(game: &mut Game, path: &Path) -> Result<(), Box<dyn Error>> {
    // Parsed as it is read, so that a large file of something else is refused at its start.
    let file = fs::File::open(path).map_err(|error| in_file(path, error))?;
    let save: QuickSave =
        serde_json::from_reader(BufReader::new(file)).map_err(|error| in_file(path, error))?;
    let Some(stage) = game.stages.iter().position(|stage| stage.path == save.stage) else {
        return Err(in_file(path, format!("its stage, {}, is not in this game", save.stage)));
    };
    game.host.load(&save.host)?;
    // `Reset` empties the world, and the events after it bring back the enemies and the boss bar.
    events::apply(game);
    game.run = Run { stage, ..save.run };
    game.world.spawn_batch(save.powerups.into_iter().map(|powerup| (powerup,)));
    if game.pilot == Pilot::Attract {
        game.pilot = Pilot::Human;
    }
    Ok(())
}

fn in_file(path: &Path, cause: impl std::fmt::Display) -> Box<dyn Error> {
    format!("{}: {cause}", path.display()).into()
}
