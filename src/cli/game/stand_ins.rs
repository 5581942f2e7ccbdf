//! The Lua file that answers queries in the game's place. It runs in a host of its own.

use serde_json::{Value, json};

use crate::cli::exit::say;
use crate::cli::overlay::Overlay;
use crate::scripting::api::ExtensionKind;
use crate::types::suggest;
use crate::{
    Answer, Assets, Checkpoint, DirAssets, EntityId, Error, Event, FileError, HostBuilder,
    ParamType, Query, Result, ScriptHost, Signature, Spawn,
};

/// It is at the asset root, so that its `require` starts there.
const CARRIER: &str = "(stand-ins).lua";

pub struct LuaStandIns {
    host: ScriptHost,
    carrier: EntityId,
    /// Every call starts from here, so that a tick which is played again gets the same answers.
    start: Checkpoint,
    answered: Vec<Signature>,
}

impl LuaStandIns {
    /// None if the game's project file names no such file.
    pub fn start(game: &HostBuilder, files: DirAssets) -> Result<Option<Self>> {
        let Some((path, missing)) = game.project.as_ref().and_then(|it| it.stand_ins.file.as_ref())
        else {
            return Ok(None);
        };
        files.read(path, 0).map_err(|_| missing.clone())?;
        let files = Overlay { files, embedded: &[(CARRIER, include_str!("stand_ins.lua"))] };
        let mut host = ScriptHost::builder().assets(files).mods_dir("(no mods)").build()?;
        let carrier = host.spawn(Spawn::script(CARRIER).param("module", format!("./{path}")))?;

        let names = host.call(carrier, "list", &[])?;
        if names.is_null() {
            return Err(FileError::new(
                path,
                "it must return a table of functions, each named after its query",
            )
            .into());
        }
        let queries =
            game.all_extensions().into_iter().filter(|it| it.kind == ExtensionKind::Query);
        let queries = Vec::from_iter(queries.map(|it| it.signature));
        let find = |name: &str| {
            queries.iter().find(|query| query.name == name).cloned().ok_or_else(|| {
                let hint = suggest::hint(name, queries.iter().map(|query| query.name.as_str()));
                Error::from(FileError::new(path, format!("the game has no query {name:?}{hint}")))
            })
        };
        let answered = names
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .map(find)
            .collect::<Result<_>>()?;
        print_logs(&mut host);
        Ok(Some(Self { start: host.checkpoint()?, host, carrier, answered }))
    }

    /// None if the file has no function for this query.
    pub fn answer(&mut self, query: &Query) -> Option<Answer> {
        let signature = self.answered.iter().find(|signature| signature.name == query.name)?;
        let args =
            signature.params.iter().map(|param| match (param.kind, &query.args[&param.name]) {
                (ParamType::Point, Value::Array(point)) => {
                    json!({ "x": point.first(), "y": point.last() })
                }
                (_, value) => value.clone(),
            });
        let args = Vec::from_iter([json!(query.name)].into_iter().chain(args));
        let answer = self
            .host
            .rollback(&self.start)
            .and_then(|()| self.host.call(self.carrier, "answer", &args));
        print_logs(&mut self.host);
        Some(answer.map(|answer| (*answer).clone()).map_err(|error| match error {
            Error::Script(fault) => crate::Fault { callback: None, ..*fault }.into(),
            other => other.into(),
        }))
    }
}

fn print_logs(host: &mut ScriptHost) {
    for event in host.drain_events() {
        if let Event::Log { message, .. } = event {
            say("stand-in", message);
        }
    }
}
