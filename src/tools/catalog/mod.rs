//! Every function that scripts can call, gathered from the declarations, for editors and the manual.

mod definitions;
#[cfg(test)]
mod reference;

pub(crate) use definitions::definitions;

use crate::ParamType;
use crate::scripting::api::{self, Extension, ExtensionKind, globals};
use crate::scripting::bind::{Declaration, handle, point};
use crate::scripting::{component, task};
use crate::state::replicate;

/// Functions that belong together.
struct Section {
    /// What goes before each name: nothing, `radiant.events.` or `Task:`.
    prefix: String,
    title: String,
    functions: Vec<Function>,
}

struct Function {
    name: String,
    params: Vec<String>,
    /// Its documentation and annotations, as the lines of a LuaLS comment without their dashes.
    comment: Vec<String>,
}

impl Function {
    fn new<'a>(
        name: &str,
        doc: &str,
        params: impl Iterator<Item = (&'a str, &'a str, bool)>,
        returns: &str,
    ) -> Self {
        // Lua ends a comment at a lone CR too, and editors end a line at the others.
        const LINE_BREAKS: [char; 7] =
            ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
        let doc = doc.replace("\r\n", "\n");
        let mut comment: Vec<String> =
            doc.split_terminator(LINE_BREAKS).map(|line| line.trim().to_owned()).collect();
        let params =
            params.filter(|(name, ..)| *name != "this").map(|(name, lua_type, is_optional)| {
                let (name, lua_type) =
                    if lua_type == "..." { ("...", "any") } else { (name, lua_type) };
                let mark = if is_optional { "?" } else { "" };
                comment.push(format!("@param {name}{mark} {lua_type}"));
                name.to_owned()
            });
        let params = params.collect();
        let results = returns.split_terminator(';');
        comment.extend(results.map(|result| format!("@return {}", result.trim())));
        Self { name: name.to_owned(), params, comment }
    }

    fn declared(declared: &Declaration) -> Self {
        let params =
            declared.params.iter().map(|param| (param.name, param.lua_type, param.optional));
        Self::new(declared.name, declared.doc, params, declared.returns)
    }

    fn added(Extension { signature, kind }: &Extension) -> Self {
        let params = signature.params.iter().map(|param| {
            let lua_type = match param.kind {
                ParamType::Entity => "Entity|EntityHandle|integer",
                ParamType::Point => "Vec2|table",
                other => plain_type(other),
            };
            (&*param.name, lua_type, param.optional)
        });
        let returns =
            if *kind == ExtensionKind::Query { plain_type(signature.returns) } else { "" };
        Self::new(&signature.name, &signature.doc, params, returns)
    }

    /// The functions of an annotated Lua file whose names start with `prefix`.
    fn written_in_lua(source: &str, prefix: &str) -> Vec<Self> {
        let (mut functions, mut comment) = (Vec::new(), Vec::new());
        for line in source.lines() {
            if let Some(text) = line.strip_prefix("---") {
                comment.push(text.to_owned());
                continue;
            }
            let comment = std::mem::take(&mut comment);
            let heading = line
                .strip_prefix("function ")
                .and_then(|rest| rest.strip_prefix(prefix)?.strip_suffix(')')?.split_once('('));
            if let Some((name, params)) =
                heading.filter(|_| !comment.iter().any(|line| line == "@private"))
            {
                let params =
                    params.split_terminator(',').map(|param| param.trim().to_owned()).collect();
                functions.push(Self { name: name.to_owned(), params, comment });
            }
        }
        functions
    }
}

/// The LuaLS type of a value that has come through JSON.
fn plain_type(kind: ParamType) -> &'static str {
    match kind {
        ParamType::Boolean => "boolean",
        ParamType::Integer | ParamType::Entity => "integer",
        ParamType::Number => "number",
        ParamType::String => "string",
        ParamType::Point => "table",
        ParamType::Any => "any",
    }
}

/// The whole API, with the game's own functions. One of those replaces ours of the same name.
fn sections(extensions: &[Extension]) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let mut add = |prefix: String, title: &str, functions: Vec<Function>| match sections
        .iter_mut()
        .find(|section| section.title == title)
    {
        Some(section) => section.functions.extend(functions),
        None => sections.push(Section { prefix, title: title.to_owned(), functions }),
    };
    let all = |list: &[Declaration]| list.iter().map(Function::declared).collect::<Vec<_>>();

    for (title, list) in globals::topics() {
        let mut functions = all(list);
        functions.retain(|ours| extensions.iter().all(|games| games.signature.name != *ours.name));
        add(String::new(), title, functions);
    }
    for (title, list) in globals::game_methods(true) {
        let mut methods = all(list);
        methods.retain(|ours| extensions.iter().all(|games| games.signature.name != *ours.name));
        add("game:".into(), title, methods);
    }
    add(String::new(), "The game's own", extensions.iter().map(Function::added).collect());
    if extensions.iter().all(|games| games.signature.name != *"bullets") {
        add("game.bullets.".into(), "game.bullets", all(api::bullets::FUNCTIONS));
    }
    for (path, list) in globals::libraries(true) {
        add(format!("{path}."), path, all(list));
    }
    let classes = [
        ("EntityHandle", handle::ENTITY_METHODS),
        ("Vec2", point::METHODS),
        ("Task", task::TASK_METHODS),
    ];
    let render_entity = ("RenderEntity", replicate::RENDER_ENTITY_METHODS);
    for (class, list) in classes.iter().chain(component::CLASSES).chain([&render_entity]) {
        add(format!("{class}:"), class, all(list));
    }
    let [validator, state_machine] = component::LUA_SOURCES;
    let validator = Function::written_in_lua(validator, "validator.");
    add("radiant.validator.".into(), "radiant.validator", validator);
    let state_machine = Function::written_in_lua(state_machine, "StateMachine:");
    add("StateMachine:".into(), "StateMachine", state_machine);
    sections.retain(|section| !section.functions.is_empty());
    sections
}
