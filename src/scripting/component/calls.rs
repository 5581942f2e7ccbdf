//! Call handlers: a client's requests, passed on by the game.

use serde_json::Value as JsonValue;

use super::{attachments, class, instance, services};
use crate::content::mods::Section;
use crate::scripting::bind::declare::methods;
use crate::scripting::bind::{Payload, declare, json};
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, loader};
use crate::vm::{Class, Outcome, Raise, Returned, Value, fail};
use crate::{EntityId, Error, Json, Name, Result};

/// Its payload is the number of the call that it belongs to.
pub(crate) static RESPONSE: Class = Class::new("Response", methods!(METHODS));

#[derive(Clone, Default)]
pub(crate) struct Response {
    /// The number of the call in progress; it moves on when the call ends.
    pub call: u64,
    answer: Option<Result<Json, Json>>,
}

crate::scripting::bind::typed_param!(ResponseRef(Value): "Response");

declare! {
    pub(crate) static METHODS;

    /// Answers the call. It must come before the handler returns.
    fn resolve(cx, this: ResponseRef, result: Payload) {
        answer(cx, this, Ok(result.json))
    }

    /// Refuses the call. It must come before the handler returns.
    fn reject(cx, this: ResponseRef, reason: Payload) {
        answer(cx, this, Err(reason.json))
    }
}

fn answer(cx: &mut Cx<'_>, ResponseRef(this): ResponseRef, answer: Result<Json, Json>) -> Outcome {
    let Some([call, _]) = cx.payload(this, &RESPONSE) else {
        fail!("call it with `:` on a response");
    };
    let response = &mut cx.rt.hooks.response;
    if call != response.call || response.answer.is_some() {
        fail!("this call has been answered already");
    }
    response.answer = Some(answer);
    Ok(Returned::NOTHING)
}

pub(crate) fn call_function(
    rt: &mut Runtime,
    name: &str,
    session: &JsonValue,
    args: &[JsonValue],
) -> Result<Json> {
    let path = rt.mods.find(Section::Functions, name)?.clone();
    let (world, owner) =
        (loader::group_vm(rt, &super::WORLD.into())?, services::service_owner(rt, name));
    let returned = rt.enter(world, |cx| {
        callback::run_as(cx, owner, name, |cx| handle_call(cx, &path, name, session, args))
    });
    let response = &mut rt.hooks.response;
    response.call += 1;
    match (response.answer.take(), returned?) {
        (Some(Err(reason)), _) => Err(Error::Rejected { reason }),
        (Some(Ok(result)), _) | (None, result) => Ok(result),
    }
}

fn handle_call(
    cx: &mut Cx<'_>,
    path: &Name,
    name: &str,
    session: &JsonValue,
    args: &[JsonValue],
) -> Result<Json, Raise> {
    let method = name.split_once(':').map_or(name, |(_, method)| method);
    let class = instance::class_in(cx, path)?;
    let handler = class::new_of_class(cx, class)?;
    class::call_method(cx, handler, "__init", ())?;
    if cx.index(handler, method)?.is_nil() {
        fail!("{path} has no method `{method}`");
    }
    let session = json::to_lua(cx, session)?;
    let response = cx.new_object(&RESPONSE, [cx.rt.hooks.response.call, 0]);
    let entity = |cx: &Cx<'_>, id| {
        cx.rt.world.entities.announced(id).map_or(Value::Nil, |_| attachments::entity_value(cx, id))
    };
    let args = args.iter().map(|arg| match arg["$entity"].as_u64() {
        Some(bits) => Ok(entity(cx, EntityId::from_bits(bits))),
        None => json::to_lua(cx, arg),
    });
    let args = args.collect::<Result<Vec<_>, _>>()?;
    let result = class::call_method(cx, handler, method, (session, response, &args[..]))?;
    json::for_game(cx, result, "the result")
}
