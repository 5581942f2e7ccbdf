//! Captures tasks and coroutines.

use super::Capture;
use crate::scripting::runtime::Cx;
use crate::state::save::format::{self, Frame, Item};
use crate::state::save::items::Via;
use crate::vm::{Stack, Thread, ThreadState, WaitingFrame};

impl Capture<'_> {
    /// An error says what the thread is, in a phrase.
    pub(super) fn thread(
        &mut self,
        cx: &mut Cx<'_>,
        thread: Thread,
        index: usize,
    ) -> Result<format::Thread, String> {
        Ok(match cx.read_thread(thread) {
            ThreadState::Main => format::Thread::Main,
            ThreadState::Fresh { body } => {
                format::Thread::Fresh(self.slot(cx, thread, body, index))
            }
            ThreadState::Finished => format::Thread::Finished,
            ThreadState::Failed { error, closables } => format::Thread::Failed {
                error: self.slot(cx, thread, error, index),
                closables: closables
                    .into_iter()
                    .map(|slot| self.slot(cx, thread, slot, index))
                    .collect(),
            },
            ThreadState::Killed => format::Thread::Killed,
            ThreadState::Waiting { frames, handlers } => {
                let frames = frames
                    .into_iter()
                    .map(|frame| cx.scope(|cx| self.frame(cx, thread, frame, index)));
                let frames = frames.collect::<Result<_, _>>()?;
                format::Thread::Waiting {
                    frames,
                    handlers: self.handlers(cx, thread, &handlers, index),
                }
            }
            ThreadState::Entangled => return Err(waiting(cx, thread, IN_METAMETHOD)),
        })
    }

    fn frame(
        &mut self,
        cx: &mut Cx<'_>,
        thread: Thread,
        frame: WaitingFrame,
        index: usize,
    ) -> Result<Frame, String> {
        let code = self
            .pool
            .add(cx, cx.value_in(thread, frame.function))
            .unwrap_or(Err("a function".into()));
        let code = code.map_err(|what| waiting(cx, thread, &what))?;
        Ok(Frame {
            call: self
                .pool
                .call_at(code, frame.pc)
                .ok_or_else(|| waiting(cx, thread, IN_METAMETHOD))?,
            handlers: self.handlers(cx, thread, &frame.handlers, index),
            function: self.slot(cx, thread, frame.function, index),
            is_tail_call: frame.is_tail_call,
            registers: frame.registers.map(|slot| self.slot(cx, thread, slot, index)).collect(),
            varargs: frame.varargs.map(|slot| self.slot(cx, thread, slot, index)).collect(),
            // These are the variables' ids until the walk has met every closure.
            cells: frame.captured,
        })
    }

    fn slot(&mut self, cx: &mut Cx<'_>, thread: Thread, slot: usize, index: usize) -> Item {
        cx.scope(|cx| self.item(cx, cx.value_in(thread, slot), || Via::Part(index, "(a local)")))
    }

    fn handlers(
        &mut self,
        cx: &mut Cx<'_>,
        thread: Thread,
        slots: &[usize],
        index: usize,
    ) -> Vec<Item> {
        let via = || Via::Part(index, "(a handler)");
        slots
            .iter()
            .map(|&slot| cx.scope(|cx| self.item(cx, cx.handler_in(thread, slot), via)))
            .collect()
    }
}

const IN_METAMETHOD: &str = "a metamethod";

fn waiting(stack: &Stack<'_>, thread: Thread, inside: &str) -> String {
    let fault = stack.fault_in(thread, "");
    let place = fault.file.zip(fault.line).map(|(file, line)| format!(" at {file}:{line}"));
    format!("waiting{}, inside {inside}", place.unwrap_or_default())
}
