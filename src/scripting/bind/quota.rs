//! Bounds on what scripts send out of their VMs.

use crate::FaultKind;
use crate::scripting::runtime::Cx;
use crate::types::limits::{Limits, exceeded, exceeded_by_loop, too_many_events};
use crate::vm::Raise;

/// The host keeps at most this share of its memory limit in scripts' payloads. As Rust values they
/// take several times their counted size.
const PAYLOAD_SHARE: usize = 16;

pub(crate) fn max_payload_held(limits: &Limits) -> usize {
    limits.total_memory / PAYLOAD_SHARE
}

/// Counts `outputs` actions, logs, spawns or messages, with `payload` bytes between them, against
/// the current owner's quota. Kills the call if that passes a limit.
#[inline]
pub(crate) fn spend(cx: &mut Cx<'_>, outputs: usize, payload: usize) -> Result<(), Raise> {
    let (limits, world) = (&cx.rt.config.limits, &mut cx.rt.world);
    let usage = world.owners.current_mut().usage(cx.rt.vms.usage.period);
    usage.outputs = usage.outputs.saturating_add(outputs);
    usage.payload = usage.payload.saturating_add(payload);
    let usage = *usage;
    let waiting = world.outbox.len() + world.mail.len() + world.requests.len();
    let queued = (waiting + cx.rt.dispatcher.deferred_len()).saturating_add(outputs);
    let held = world.payload_held().saturating_add(payload);

    let refusal = if usage.outputs > limits.outputs {
        let what = "actions, logs, spawns and messages in one tick";
        exceeded_by_loop(limits.outputs, what, "max_outputs")
    } else if usage.payload > limits.payload {
        exceeded_by_loop(limits.payload, "bytes of payload in one tick", "max_payload")
    } else if queued > limits.events {
        too_many_events(limits.events)
    } else if payload > 0 && held > max_payload_held(limits) {
        let what = "bytes of payload held by the whole host";
        exceeded(max_payload_held(limits), what, "max_total_memory")
    } else {
        return cx.charge(outputs as u64);
    };
    Err(cx.kill(FaultKind::Quota, refusal))
}

/// The same for outputs that wait in the event queue.
#[inline]
pub(crate) fn spend_on_events(cx: &mut Cx<'_>, events: usize, payload: usize) -> Result<(), Raise> {
    spend(cx, events, payload)?;
    cx.rt.world.outbox.payload += payload;
    Ok(())
}
