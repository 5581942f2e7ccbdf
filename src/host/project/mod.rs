//! The project file, which describes a game to its builder and to the command.

mod functions;
mod options;

use std::sync::Arc;

use super::HostBuilder;
use crate::content::PROJECT_FILE;
use crate::content::assets::{Cursor, Files};
use crate::content::level::Definition;
use crate::scripting::api::Extension;
use crate::types::limits::Limits;
use crate::{FileError, Json, Name, Result, Spawn};

type Read<T> = Result<T, FileError>;

const KEYS: &[&str] = &[
    "$schema",
    "actions",
    "queries",
    "stand_ins",
    "kinds",
    "game_kinds",
    "settings",
    "bounds",
    "positions",
    "limits",
    "mods",
    "native_bullets",
    "bullet_rate",
    "despawn_on_fault",
    "lenient_saves",
];

/// What a builder keeps of its project file. The rest has gone to its setters.
pub(crate) struct Project {
    pub functions: Vec<Extension>,
    /// The kinds that the game spawns itself.
    pub game_kinds: Vec<Name>,
    #[cfg_attr(
        not(feature = "cli"),
        expect(dead_code, reason = "only the command plays without the game")
    )]
    pub stand_ins: StandIns,
}

/// What the command uses in place of the game.
#[cfg_attr(
    not(feature = "cli"),
    expect(dead_code, reason = "only the command plays without the game")
)]
pub(crate) struct StandIns {
    /// By the name of their query.
    pub answers: Vec<(Name, Json)>,
    /// The Lua file that answers queries, and the error for when it is missing.
    pub file: Option<(Name, FileError)>,
    pub enemy: Option<glam::Vec2>,
    pub player: Option<glam::Vec2>,
}

impl HostBuilder {
    /// Reads the [project file](crate::manual::project) from the assets, so set those first.
    ///
    /// Its bounds, limits and options replace those set so far, and later setters replace them in turn. A function,
    /// kind or setting that the game declares in Rust wins over the file's of the same name, in either order.
    ///
    /// ```
    /// use script_host::{MemoryAssets, ScriptHost};
    ///
    /// let project = r#"{ "actions": { "glow": {} }, "settings": { "difficulty": 2 } }"#;
    /// let assets = MemoryAssets::new().with("script-host.json", project);
    /// let builder = ScriptHost::builder().assets(assets).read_project()?;
    /// assert!(builder.lua_definitions().contains("function glow() end"));
    /// assert_eq!(**builder.build()?.setting("difficulty").unwrap(), 2);
    /// # Ok::<(), script_host::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::File`](crate::Error::File), with the line and the key, if it is missing or malformed.
    pub fn read_project(mut self) -> Result<Self> {
        let document =
            Files::new(Arc::clone(&self.assets), &Limits::default()).json(PROJECT_FILE)?;
        let root = document.root();
        root.only_keys(KEYS)?;
        self = options::apply(self, root)?;

        // The last of one name wins, so these go first.
        let kinds = fields(root, "kinds")?
            .map(|(name, at)| Ok((name.into(), read_kind(at, &self.limits)?)));
        let kinds: Vec<_> = kinds.collect::<Read<_>>()?;
        self.kinds.splice(..0, kinds);
        self.settings.splice(
            ..0,
            fields(root, "settings")?.map(|(name, at)| (name.into(), at.value().clone().into())),
        );

        let (functions, answers) = functions::read(root)?;
        let game_kinds = root.optional("game_kinds", names)?.unwrap_or_default();
        let stand_ins = StandIns { answers, ..read_stand_ins(root)? };
        self.project = Some(Arc::new(Project { functions, game_kinds, stand_ins }));
        Ok(self)
    }

    /// The functions that the game has declared in Rust, and then the rest of its project file's.
    pub(crate) fn all_extensions(&self) -> Vec<Extension> {
        let is_new = |other: &&Extension| {
            self.extensions.iter().all(|own| own.signature.name != other.signature.name)
        };
        let from_file = self.project.iter().flat_map(|project| &project.functions).filter(is_new);
        self.extensions.iter().chain(from_file).cloned().collect()
    }
}

/// The fields of the object under `key`; none if that is absent.
fn fields<'a>(
    parent: Cursor<'a>,
    key: &str,
) -> Read<impl Iterator<Item = (&'a str, Cursor<'a>)> + use<'a>> {
    Ok(parent.optional(key, Cursor::fields)?.into_iter().flatten())
}

fn names(list: Cursor<'_>) -> Read<Vec<Name>> {
    list.items()?.map(|item| item.str().map(Name::from)).collect()
}

fn read_kind(at: Cursor<'_>, limits: &Limits) -> Read<Spawn> {
    let definition = Definition::read(at, &[])?;
    definition.validate(limits).map_err(|error| at.error(error))?;
    Ok(Spawn(definition))
}

fn read_stand_ins(root: Cursor<'_>) -> Read<StandIns> {
    let file = root.optional("stand_ins", |at| {
        let path = crate::content::assets::clean_path(at.str()?)
            .map_err(|error| at.error(error.message))?;
        match path.ends_with(".lua") {
            true => Ok((path.clone(), at.error(format_args!("there is no file {path:?}")))),
            false => Err(at.expected("the path of a Lua file")),
        }
    })?;
    let positions =
        root.optional("positions", |at| at.only_keys(&["enemy", "player"]).map(|()| at))?;
    let position = |key| positions.and_then(|at| at.get(key)).map(Cursor::point).transpose();
    Ok(StandIns {
        answers: Vec::new(),
        file,
        enemy: position("enemy")?,
        player: position("player")?,
    })
}
