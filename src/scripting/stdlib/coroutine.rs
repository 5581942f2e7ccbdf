//! `coroutine`. Each one is billed, passes a kill on to its resumer, and cannot see or suspend the
//! thread of a task.

use super::{Replacements, args};
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Native, Outcome, Raise, Resumed, Stack, Thread, ThreadStatus, Value, fail};

pub(super) const REPLACEMENTS: Replacements = &[
    ("close", native!(close)),
    ("create", native!(|cx| cx.give(cx.new_thread(args::function(cx, 0)?)?))),
    ("isyieldable", native!(is_yieldable)),
    ("resume", native!(resume)),
    ("running", native!(running)),
    ("status", native!(status)),
    ("wrap", native!(wrap)),
    ("yield", native!(suspend)),
];

fn thread(stack: &Stack<'_>) -> Result<Thread, Raise> {
    match stack.arg(0) {
        Value::Thread(thread) => Ok(thread),
        _ => Err(args::expected(stack, 0, "thread")),
    }
}

/// A task is the main thread, as far as its script can tell.
fn status_of(stack: &Stack<'_>, thread: Thread) -> ThreadStatus {
    match stack.is_in_task() && stack.raw_equal(thread, stack.main_thread()) {
        true => ThreadStatus::Running,
        false => stack.thread_status(thread),
    }
}

fn status(cx: &mut Cx<'_>) -> Outcome {
    cx.give(match status_of(cx, thread(cx)?) {
        ThreadStatus::Running => "running",
        ThreadStatus::Suspended => "suspended",
        ThreadStatus::Normal => "normal",
        ThreadStatus::Dead => "dead",
    })
}

fn running(cx: &mut Cx<'_>) -> Outcome {
    let coroutine = cx.running_coroutine();
    cx.give((coroutine.unwrap_or_else(|| cx.main_thread()), coroutine.is_none()))
}

fn is_yieldable(cx: &mut Cx<'_>) -> Outcome {
    let thread = (cx.args().len() > 0).then(|| thread(cx)).transpose()?;
    let thread = thread.or_else(|| cx.running_coroutine());
    cx.give(thread.is_some_and(|thread| cx.is_yieldable(Some(thread))))
}

fn suspend(cx: &mut Cx<'_>) -> Outcome {
    if cx.is_in_task() {
        fail!("attempt to yield from outside a coroutine; a task pauses with `wait`");
    }
    cx.suspend(cx.args())
}

fn resume(cx: &mut Cx<'_>) -> Outcome {
    let (thread, args) = (thread(cx)?, cx.args().skip(1));
    match cx.resume(thread, args, false) {
        Ok(Resumed::Yielded(values) | Resumed::Finished(values)) => cx.give((true, values)),
        Err(raise) => cx.give((false, cx.error_value(raise)?)),
    }
}

fn close(cx: &mut Cx<'_>) -> Outcome {
    let thread = thread(cx)?;
    match status_of(cx, thread) {
        ThreadStatus::Running => fail!("cannot close a running coroutine"),
        ThreadStatus::Normal => fail!("cannot close a normal coroutine"),
        ThreadStatus::Suspended | ThreadStatus::Dead => match cx.close_thread(thread) {
            Ok(()) => cx.give(true),
            Err(raise) => cx.give((false, cx.error_value(raise)?)),
        },
    }
}

fn wrap(cx: &mut Cx<'_>) -> Outcome {
    let thread = cx.new_thread(args::function(cx, 0)?)?;
    cx.give(cx.new_closure(RESUME_WRAPPED, thread)?)
}

pub(super) const RESUME_WRAPPED: Native = native!(resume_wrapped);

fn resume_wrapped(cx: &mut Cx<'_>) -> Outcome {
    let (Value::Thread(thread), args) = (cx.capture(0), cx.args()) else {
        fail!("cannot resume dead coroutine");
    };
    match cx.resume(thread, args, false) {
        Ok(Resumed::Yielded(values) | Resumed::Finished(values)) => cx.give(values),
        // Closing may put another error in its place, but the first says best where it went wrong.
        Err(Raise::Thrown(fault)) => match cx.close_thread(thread) {
            Ok(()) | Err(Raise::Thrown(_)) => Err(cx.with_caller_place(Raise::Thrown(fault))),
            Err(other) => Err(other),
        },
        Err(other) => Err(other),
    }
}
