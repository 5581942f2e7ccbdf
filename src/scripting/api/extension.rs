//! Actions and queries that a game adds.

use std::sync::{Arc, Mutex, PoisonError};

use scoped_tls_hkt::scoped_thread_local;
use serde_json::{Map, Value as JsonValue};

use crate::scripting::bind::declare::{first_argument, name_parameter};
use crate::scripting::bind::{Param, Payload, Target, json, mismatch, quota};
use crate::scripting::runtime::{Cx, native};
use crate::types::json::nests_deeper;
use crate::vm::{Native, Outcome, Raise, Returned, Value, fail};
use crate::{Action, EntityId, Error, Json, Name, Result};

/// The name, parameters and documentation of a function that a game adds for its scripts.
///
/// The host checks a script's arguments against it, and hands them to the game by name.
///
/// ```
/// use script_host::{ParamType, Signature};
///
/// let drop_loot = Signature::new("drop_loot")
///     .doc("Leaves an item where the enemy is.")
///     .param("item", ParamType::String)
///     .optional("count", ParamType::Integer);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub(crate) name: Name,
    pub(crate) doc: String,
    pub(crate) params: Vec<CustomParam>,
    pub(crate) returns: ParamType,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CustomParam {
    pub name: String,
    pub kind: ParamType,
    pub optional: bool,
}

/// What a parameter of a [`Signature`] accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParamType {
    /// `true` or `false`.
    Boolean,
    /// A whole number.
    Integer,
    /// A finite number.
    Number,
    /// UTF-8 text.
    String,
    /// An entity's table, a handle or an id. It deserialises as an [`EntityId`].
    Entity,
    /// A `Vec2` or a table with `x` and `y`. It deserialises as a `glam::Vec2` or a `[f32; 2]`.
    Point,
    /// Any plain data.
    Any,
}

impl Signature {
    /// A function that takes nothing.
    pub fn new(name: impl Into<Name>) -> Self {
        Self { name: name.into(), doc: String::new(), params: Vec::new(), returns: ParamType::Any }
    }

    /// Sets the text that editors show for it.
    #[must_use]
    pub fn doc(mut self, doc: impl Into<String>) -> Self {
        self.doc = doc.into();
        self
    }

    /// Adds a parameter that scripts must give.
    #[must_use]
    pub fn param(mut self, name: impl Into<String>, kind: ParamType) -> Self {
        self.params.push(CustomParam { name: name.into(), kind, optional: false });
        self
    }

    /// Adds a parameter that scripts may leave out. It is then missing from the arguments.
    #[must_use]
    pub fn optional(mut self, name: impl Into<String>, kind: ParamType) -> Self {
        self.params.push(CustomParam { name: name.into(), kind, optional: true });
        self
    }

    /// Tells editors what a query gives back. Answers are not checked against it.
    #[must_use]
    pub fn returns(mut self, kind: ParamType) -> Self {
        self.returns = kind;
        self
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let invalid = |reason| Err(Error::invalid(format!("function `{}`", self.name), reason));
        let params = || self.params.iter().map(|param| param.name.as_str());
        for name in params().chain([&*self.name]) {
            if !crate::types::name::is_identifier(name) {
                return invalid(format!("{name:?} is not a name that Lua allows"));
            }
            if params().filter(|other| *other == name).count() > 1 {
                return invalid(format!("it has two parameters called `{name}`"));
            }
        }
        Ok(())
    }
}

/// A script's question to the game.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Query {
    /// The declared name.
    pub name: Name,
    /// An object with the arguments under their declared names.
    pub args: Json,
    /// The entity whose code asks, if any.
    pub entity: Option<EntityId>,
}

/// The game's reply to a [`Query`]. An error becomes a Lua error at the script's call.
pub type Answer = Result<JsonValue, Box<dyn std::error::Error>>;

/// Answers scripts' queries during [`ScriptHost::with_queries`](crate::ScriptHost::with_queries).
///
/// It is implemented for closures, and may borrow whatever it likes.
pub trait Queries {
    /// The answer, which the script gets as a Lua value.
    fn answer(&mut self, query: &Query) -> Answer;
}

impl<F: FnMut(&Query) -> Answer> Queries for F {
    fn answer(&mut self, query: &Query) -> Answer {
        self(query)
    }
}

scoped_thread_local!(static mut ANSWERS: for<'a> &'a mut dyn Queries);

/// Lends `answers` to the scripts that `body` runs on this thread.
pub(crate) fn answer_with<R>(answers: &mut dyn Queries, body: impl FnOnce() -> R) -> R {
    ANSWERS.set(answers, body)
}

/// The answers that the game has given, or their errors' texts, until a recording takes them.
pub(crate) type AnswerLog = Mutex<Vec<Result<JsonValue, String>>>;

fn ask(query: &Query, nesting: usize) -> Result<JsonValue, String> {
    if !ANSWERS.is_set() {
        return Err(
            "nobody is answering queries; the game must run scripts inside `with_queries`".into()
        );
    }
    let answer =
        ANSWERS.with(|answers| answers.answer(query).map_err(|error| error.to_string()))?;
    match nests_deeper(&answer, nesting) {
        true => Err("the game's answer nests too deeply; see `HostBuilder::max_nesting`".into()),
        false => Ok(answer),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ExtensionKind {
    Action,
    Query,
}

#[derive(Clone)]
pub(crate) struct Extension {
    pub signature: Signature,
    pub kind: ExtensionKind,
}

impl Extension {
    /// The body of every extension. Its closure carries the extension's index.
    pub const NATIVE: Native = native!(|cx| {
        let config = Arc::clone(&cx.rt.config);
        let extension = &config.extensions[cx.capture(0).integer().unwrap_or(0) as usize];
        let name = &extension.signature.name;
        let run = |cx: &mut Cx<'_>| extension.call(cx).map_err(|raise| raise.within(name));
        let is_step = cx.rt.vm.stage.is_some() && extension.kind == ExtensionKind::Action;
        if is_step {
            crate::scripting::stage::step(cx, &format!("the game's {name}"), &run)
        } else {
            run(cx)
        }
    });

    fn call(&self, cx: &mut Cx<'_>) -> Outcome {
        let name = self.signature.name.clone();
        let Payload { json: args, weight, .. } = self.read_arguments(cx)?;
        if self.kind == ExtensionKind::Action {
            quota::spend_on_events(cx, 1, weight)?;
            cx.rt.world.act(Action::Custom { name, args });
            return Ok(Returned::NOTHING);
        }
        let answer =
            ask(&Query { name, args, entity: cx.rt.world.emitter() }, cx.rt.config.limits.nesting);
        if let Some(log) = &cx.rt.config.answers {
            log.lock().unwrap_or_else(PoisonError::into_inner).push(answer.clone());
        }
        let answer = json::to_lua(cx, &answer?)?;
        cx.give(answer)
    }

    fn read_arguments(&self, cx: &mut Cx<'_>) -> Result<Payload, Raise> {
        let (params, first) = (&self.signature.params, first_argument(cx));
        let given = cx.args().len() - first;
        if (params.len()..given).any(|extra| !cx.arg(first + extra).is_nil()) {
            fail!("takes {} arguments, got {given}", params.len());
        }
        let (mut args, mut weight) = (Map::new(), 0);
        for (position, param) in (first..).zip(params) {
            if !(param.optional && cx.arg(position).is_nil()) {
                let payload = cx.scope(|cx| param.kind.read(cx, position));
                let mut payload = payload.map_err(|raise| name_parameter(raise, &param.name))?;
                weight += payload.weight;
                args.insert(param.name.clone(), payload.json.make_mut().take());
            }
        }
        Ok(Payload { json: JsonValue::from(args).into(), weight, ..Payload::default() })
    }
}

impl ParamType {
    fn read(self, cx: &mut Cx<'_>, position: usize) -> Result<Payload, Raise> {
        let value = cx.arg(position);
        let value = match self {
            Self::Boolean => Value::Bool(bool::read(cx, position)?),
            Self::Integer => Value::Int(i64::read(cx, position)?),
            Self::Number => f64::read(cx, position).map(|_| value)?,
            Self::String if cx.bytes(value).is_none() => {
                return Err(mismatch(cx, "a string", value));
            }
            Self::Entity => Value::Int(Target::read(cx, position)?.0.to_bits() as i64),
            Self::Point => {
                let (point, pair) = (glam::DVec2::read(cx, position)?, cx.new_table());
                cx.append(pair, point.x);
                cx.append(pair, point.y);
                pair.into()
            }
            Self::String | Self::Any => value,
        };
        json::from_lua(cx, value)
    }
}
