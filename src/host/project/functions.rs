//! The project file's `actions` and `queries`.

use super::{Read, fields};
use crate::content::assets::Cursor;
use crate::scripting::api::{Extension, ExtensionKind};
use crate::types::name::is_identifier;
use crate::types::suggest;
use crate::{Json, Name, ParamType, Signature};

const TYPES: [(&str, ParamType); 7] = [
    ("boolean", ParamType::Boolean),
    ("integer", ParamType::Integer),
    ("number", ParamType::Number),
    ("string", ParamType::String),
    ("entity", ParamType::Entity),
    ("point", ParamType::Point),
    ("any", ParamType::Any),
];

/// Lua allows a function 255 registers.
const MAX_PARAMS: usize = 200;

type Answers = Vec<(Name, Json)>;

/// The functions by name, with the stand-in answer of each query that has one.
pub(super) fn read(root: Cursor<'_>) -> Read<(Vec<Extension>, Answers)> {
    let (mut functions, mut answers) = (Vec::new(), Answers::new());
    for (name, at) in fields(root, "actions")? {
        at.only_keys(&["doc", "params"])?;
        functions.push(Extension { signature: signature(name, at)?, kind: ExtensionKind::Action });
    }
    for (name, at) in fields(root, "queries")? {
        at.only_keys(&["doc", "params", "returns", "answer"])?;
        if root.value()["actions"].get(name).is_some() {
            return Err(at.error("is an action too; remove one"));
        }
        let signature = signature(name, at)?
            .returns(at.optional("returns", param_type)?.unwrap_or(ParamType::Any));
        functions.push(Extension { signature, kind: ExtensionKind::Query });
        // Null is an answer too.
        answers.extend(at.value().get("answer").map(|answer| (name.into(), answer.clone().into())));
    }
    // `serde_json/preserve_order` must not change a recording.
    functions.sort_by(|one, other| one.signature.name.cmp(&other.signature.name));
    Ok((functions, answers))
}

fn signature(name: &str, at: Cursor<'_>) -> Read<Signature> {
    let doc = at.optional("doc", Cursor::str)?.unwrap_or_default();
    let mut signature = Signature::new(identifier(name, at)?).doc(doc);
    for param in at.optional("params", Cursor::items)?.into_iter().flatten() {
        if !param.value().is_object() {
            return Err(param.expected(r#"an object such as {"name": "count", "type": "integer"}"#));
        }
        param.only_keys(&["name", "type", "optional"])?;
        let (name, kind) = (param.require("name")?, param_type(param.require("type")?)?);
        let name = identifier(name.str()?, name)?;
        if signature.params.iter().any(|earlier| earlier.name == name) {
            return Err(param.error(format_args!("there are two parameters called {name:?}")));
        }
        if signature.params.len() == MAX_PARAMS {
            return Err(param.error(format_args!("a function may have {MAX_PARAMS} parameters")));
        }
        let is_optional = param.optional("optional", Cursor::bool)? == Some(true);
        signature =
            if is_optional { signature.optional(name, kind) } else { signature.param(name, kind) };
    }
    Ok(signature)
}

fn identifier<'a>(name: &'a str, at: Cursor<'_>) -> Read<&'a str> {
    is_identifier(name)
        .then_some(name)
        .ok_or_else(|| at.error(format_args!("{name:?} is not a name that Lua allows")))
}

fn param_type(at: Cursor<'_>) -> Read<ParamType> {
    let (written, names) = (at.str()?, TYPES.map(|(name, _)| name));
    let found = TYPES.iter().find(|(name, _)| *name == written);
    found.map(|&(_, kind)| kind).ok_or_else(|| match suggest::nearest(written, names) {
        Some(meant) => at.error(format_args!("unknown type {written:?}; did you mean {meant:?}?")),
        None => at.expected(format_args!("one of {}", names.join(", "))),
    })
}
