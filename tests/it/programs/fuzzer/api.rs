//! The host's Lua functions, read from its editor definitions, and the arguments that suit them.

use std::sync::LazyLock;

use script_host::ScriptHost;

pub struct Function {
    /// Such as `wait`, `radiant.bind` or `Task:join`.
    pub name: String,
    pub params: Vec<Param>,
    /// The type of its first result, or nothing.
    pub result: String,
}

pub struct Param {
    /// The rule of the grammar that gives a likely argument.
    pub rule: &'static str,
    pub is_optional: bool,
}

pub static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let definitions = ScriptHost::builder().lua_definitions();
    definitions.split("\n\n").filter_map(read_function).collect()
});

fn read_function(paragraph: &str) -> Option<Function> {
    let tagged = |tag| paragraph.lines().filter_map(move |line: &str| line.strip_prefix(tag));
    let name = tagged("function ").next()?.split_once('(')?.0;
    let params = tagged("---@param ").filter_map(|line| line.split_once(' '));
    let params = params.map(|(param, lua_type)| Param {
        rule: rule_for(name, param.trim_end_matches('?'), lua_type),
        is_optional: param.ends_with('?') || param == "...",
    });
    let result = tagged("---@return ").next().and_then(|line| line.split([' ', '?']).next());
    Some(Function {
        name: name.into(),
        params: params.collect(),
        result: result.unwrap_or("").into(),
    })
}

/// A parameter that is not known here gets any value.
fn rule_for(function: &str, param: &str, lua_type: &str) -> &'static str {
    let about = |topic| function.contains(topic);
    match (param, lua_type.split(' ').next().unwrap_or("")) {
        (_, "BulletDefinition") => "BULLET_DEFINITION",
        (_, "BulletKind|string") => "BULLET_KIND",
        (_, "BulletSelector") => "SELECTOR",
        (_, "BulletStep[]") => "BULLET_STEPS",
        (_, "Shot") => "SHOT",
        (_, "Formation") => "FORMATION",
        (_, "Joint") => "JOINT",
        (_, "Search") => "SEARCH",
        ("enemies", _) => "ENEMIES",
        ("path", _) if about("_frame") => "LEVEL",
        ("name", _) if about("_setting") => "SETTING",
        ("name", _) if about("_component") => "COMPONENT_NAME",
        ("name", _) if about("_observer") || about("_controller") => "CONTROLLER_NAME",
        ("name", _) if about("pattern") => "PATTERN",
        ("name", _) if about("require") => "MODULE",
        ("params", _) if about("pattern") => "PATTERN_PARAMS",
        ("type" | "uri", _) => "KIND",
        ("name" | "event", "string") => "NAME",
        ("state" | "from" | "to", "string") => "STATE",
        ("states", _) => "STATES",
        ("method", "string") => "METHOD",
        ("field" | "key", _) => "FIELD",
        ("seconds" | "duration" | "timeout", _) => "SECONDS",
        ("sender" | "object", _) => "SENDER",
        ("component", _) => "COMPONENT",
        ("data" | "params" | "result", _) => "DATA",
        ("callback" | "listener" | "method" | "handler", _) => "CALLABLE",
        ("options" | "handlers", _) => "OPTIONS",
        (_, "function" | "PhaseBody") => "FUNCTION",
        (_, "number") => "NUMBER",
        (_, "integer") => "INTEGER",
        (_, "string") => "STRING",
        (_, "table") => "TABLE",
        (_, "Easing") => "EASING",
        (_, "TypeName" | "ExpectedType") => "TYPE_NAME",
        (_, other) if other.starts_with("Entity") => "ENTITYHANDLE",
        (_, other) if other.starts_with("Vec2") => "POINT",
        (_, other) if other.ends_with("[]") || other.starts_with("table<") => "LIST",
        _ => "VALUE",
    }
}
