//! The game that the command plays in: its builder, its project file, and who answers its queries.

mod stand_ins;

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec2;

use crate::cli::exit::{Failure, warn};
use crate::content::assets::Files;
use crate::content::mods::{Mods, Selection};
use crate::scripting::api::answer_with;
use crate::types::suggest;
use crate::{
    Answer, Assets, DirAssets, HostBuilder, PROJECT_FILE, Queries, Query, Result, ScriptHost,
};
use stand_ins::LuaStandIns;

pub struct Game {
    pub root: PathBuf,
    builder: HostBuilder,
    lua: RefCell<Option<LuaStandIns>>,
    /// The game's own answers, if it has called the command with some.
    own: RefCell<Option<Box<dyn Queries>>>,
}

impl Game {
    /// Reads the project file in `root`, unless the builder has read one.
    pub fn open(
        builder: HostBuilder,
        root: &Path,
        own: Option<Box<dyn Queries>>,
    ) -> Result<Self, Failure> {
        let (files, mut builder) = (DirAssets::new(root), builder.asset_dir(root));
        let has_file = !files
            .read(PROJECT_FILE, 0)
            .is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        if builder.project.is_none() && has_file {
            builder = builder.read_project().map_err(|error| Failure::File(error.to_string()))?;
        }
        if !has_file {
            warn_of_near_miss(&files);
        }
        // The command has no physics, and its own options for the rest.
        let builder = builder
            .integrate(true)
            .hot_reload(false)
            .record(false)
            .profile(false)
            .lenient_saves(false);
        let lua = LuaStandIns::start(&builder, files)
            .map_err(|error| Failure::File(error.to_string()))?;
        Ok(Self { root: root.into(), builder, lua: lua.into(), own: own.into() })
    }

    pub fn builder(&self) -> HostBuilder {
        self.builder.clone()
    }

    pub fn bounds(&self) -> Option<[Vec2; 2]> {
        self.builder.bounds
    }

    /// Where an enemy starts, unless the user says.
    pub fn enemy_position(&self) -> Vec2 {
        self.builder
            .project
            .as_ref()
            .and_then(|it| it.stand_ins.enemy)
            .unwrap_or(Vec2::new(700.0, 300.0))
    }

    pub fn player_position(&self) -> Vec2 {
        self.builder
            .project
            .as_ref()
            .and_then(|it| it.stand_ins.player)
            .unwrap_or(Vec2::new(100.0, 300.0))
    }

    pub fn is_stand_in_file(&self, path: &str) -> bool {
        self.builder.project.iter().flat_map(|it| &it.stand_ins.file).any(|(file, _)| file == path)
    }

    /// Fails if there is a project file, and neither it nor the builder has this setting.
    pub fn check_setting(&self, name: &str) -> Result<(), String> {
        let known = || self.builder.settings.iter().map(|(name, _)| name.as_str());
        match self.builder.project.is_none() || known().any(|known| known == name) {
            true => Ok(()),
            false => Err(format!(
                "{PROJECT_FILE} has no setting {name:?}{}",
                suggest::hint(name, known())
            )),
        }
    }

    pub fn warn_of_unknown_mods(&self, names: &[String]) {
        let files = Files::new(Arc::clone(&self.builder.assets), &self.builder.limits);
        for name in names {
            let selection = Selection { order: Vec::new(), disabled: vec![name.into()] };
            if Mods::discover(&files, &self.builder.mods_dir, &selection).disabled.is_empty() {
                warn(format_args!("{} has no mod {name:?}", self.builder.mods_dir));
            }
        }
    }

    /// Runs `body`, during which the stand-ins answer scripts' queries.
    pub fn answering<R>(&self, body: impl FnOnce(&Self) -> R) -> R {
        answer_with(&mut |query: &Query| self.answer(query), || body(self))
    }

    pub fn answer(&self, query: &Query) -> Answer {
        if let Some(answer) = self.lua.borrow_mut().as_mut().and_then(|lua| lua.answer(query)) {
            return answer;
        }
        let mut answers = self.builder.project.iter().flat_map(|it| &it.stand_ins.answers);
        match (answers.find(|(name, _)| *name == query.name), &mut *self.own.borrow_mut()) {
            (Some((_, answer)), _) => Ok((**answer).clone()),
            (None, Some(own)) => own.answer(query),
            (None, None) => {
                Err(format!("the query has no stand-in; give it an \"answer\" in {PROJECT_FILE}")
                    .into())
            }
        }
    }
}

/// Makes a host. As in a game, no query is answered while its mods start.
pub fn build(builder: HostBuilder) -> Result<ScriptHost> {
    answer_with(&mut |_: &Query| Err("no query is answered while the mods start".into()), || {
        builder.build()
    })
}

/// A project file that an editor has saved under another name would be ignored without a word.
fn warn_of_near_miss(files: &DirAssets) {
    let names = files.list("").unwrap_or_default();
    let is_near = |name: &&String| {
        let name = name.to_ascii_lowercase().replace('_', "-");
        name.strip_prefix(PROJECT_FILE)
            .is_some_and(|rest| ["", "c", ".txt", ".json"].contains(&rest))
    };
    for name in names.iter().filter(is_near) {
        warn(format_args!("{name} is ignored; the project file is called {PROJECT_FILE}"));
    }
}
