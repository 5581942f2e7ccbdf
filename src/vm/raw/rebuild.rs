//! Rebuilds a thread from a save, which may be forged.
//!
//! Lua makes each frame itself, by running a stub that is laid out as the real function is. The
//! stub's registers are then filled, and at last the real function takes its place. No script runs.

use std::ffi::c_int;

use mlua::ffi;

use super::layout::{self, Activation, Suspended, TValue};
use super::{Cx, Native, Stack};
use crate::vm::bytecode::{Instruction, Prototype, Role, Site, stub};
use crate::vm::value::Slot;
use crate::vm::{Context, Function, Push, Raise, Table, Thread, Value, fail};

/// A frame to rebuild. `T` is whatever stands for a value in the save.
pub(crate) struct FramePlan<'a, T> {
    /// For each protected call between the frame before and this one: its handler, or nil.
    pub handlers: &'a [T],
    pub function: T,
    pub prototype: &'a Prototype,
    /// The ordinal of the call that it is in.
    pub call: usize,
    pub is_tail_call: bool,
    pub registers: &'a [T],
    pub varargs: &'a [T],
    /// The registers that closures have captured.
    pub captured: Vec<u8>,
}

/// One thread in the course of being rebuilt.
struct Builder<'a, T> {
    thread: Suspended,
    value: &'a dyn Fn(&Stack<'_>, T) -> Value,
}

impl Stack<'_> {
    /// A thread that has finished, until it is rebuilt as something else.
    pub fn new_empty_thread(&self) -> Thread {
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        unsafe { ffi::lua_newthread(self.state) };
        Thread(Slot(self.top()))
    }

    /// Fails if a load has made the VM far larger than its limit. A true save's VM was within it, but
    /// rebuilding takes space of its own.
    pub fn check_rebuilt_size(&self) -> Result<(), Raise> {
        let (memory, limits) = (&self.shared.memory, &self.shared.meter.limits);
        let limit = memory.own_limit(limits);
        if memory.used() / 4 > limit {
            // SAFETY: a collection never raises.
            unsafe { ffi::lua_gc(self.state, ffi::LUA_GCCOLLECT) };
            if memory.used() / 3 > limit {
                let (kind, message) = memory.reason(limits);
                return Err(self.kill(kind, message));
            }
        }
        Ok(())
    }

    fn empty_thread(&self, thread: Thread) -> Result<Suspended, Raise> {
        // SAFETY: the thread is on the stack. One with a frame has more than its first slot in use.
        let is_empty = |found: &Suspended| unsafe {
            ffi::lua_status(found.0) == ffi::LUA_OK && found.len() == 1
        };
        Ok(self.suspended(thread).filter(is_empty).ok_or("a thread is in use")?)
    }

    /// Gives an empty thread the function that it will run.
    pub fn set_body(&self, thread: Thread, body: Function) -> Result<(), Raise> {
        let thread = self.empty_thread(thread)?;
        self.load(body);
        // SAFETY: the body was just pushed, and an empty thread has free slots.
        unsafe { ffi::lua_xmove(self.state, thread.0, 1) };
        Ok(())
    }
}

/// Makes an empty thread wait in these frames, and then in the protected calls of `handlers`.
/// Gives a list with a function for each frame, whose variables are its captured registers.
pub(crate) fn rebuild_waiting<C: Context, T: Copy>(
    cx: &mut Cx<'_, C>,
    thread: Thread,
    (frames, handlers): (&[FramePlan<'_, T>], &[T]),
    value: &dyn Fn(&Stack<'_>, T) -> Value,
) -> Result<Table, Raise> {
    let builder = Builder { thread: cx.empty_thread(thread)?, value };
    let (holders, mut sites) = (cx.new_table_for(frames.len(), 0), Vec::new());
    for frame in frames {
        let site = site_of(frame)?;
        cx.scope(|cx| {
            let values = [frame.registers, frame.varargs];
            let holder = builder.add_stub(cx, &site, frame.handlers, values, &frame.captured);
            holder.map(|holder| cx.append(holders, holder))
        })?;
        sites.push(site);
        cx.check_rebuilt_size()?;
    }
    let status = cx.scope(|cx| builder.call(cx, handlers, cx.load(PAUSE), 0, &[]))?;
    Raise::unless(builder.is_paused(status), "a thread cannot wait")?;

    // SAFETY: the thread is on the stack, and no longer runs. Nothing has failed in it, so its Lua
    // frames are the stubs.
    let mut stubs = unsafe { builder.thread.activations() };
    let handlers = frames.iter().flat_map(|frame| frame.handlers).chain(handlers);
    builder.install_handlers(cx, &stubs, handlers.copied());
    // SAFETY: as above.
    stubs.retain(|stub| unsafe { builder.thread.get(stub.function) }.closure().is_some());
    for ((frame, site), stub) in frames.iter().zip(&sites).zip(stubs) {
        cx.scope(|cx| builder.replace(cx, stub, frame, site))?;
    }
    Ok(holders)
}

/// Makes an empty thread fail with `error`, and leave `closables` unclosed. Without an error, a limit
/// has ended it.
pub(crate) fn rebuild_failed<C: Context, T: Copy>(
    cx: &mut Cx<'_, C>,
    thread: Thread,
    (error, closables): (Option<T>, &[T]),
    value: &dyn Fn(&Stack<'_>, T) -> Value,
) -> Result<(), Raise> {
    let builder = Builder { thread: cx.empty_thread(thread)?, value };
    let site = Site {
        instruction: Instruction(0),
        pc: 0,
        parameters: [0, 0],
        registers: 0,
        callee: 1,
        results: 1,
        roles: vec![(0, Role::Closable)],
    };
    for closable in closables.chunks(1) {
        cx.scope(|cx| builder.add_stub(cx, &site, &[], [closable, &[]], &[]).map(drop))?;
    }
    let raise = cx.load(Native(raise));
    let status = builder.call(cx, &[], raise, usize::from(error.is_none()), error.as_slice())?;
    Raise::unless(status > ffi::LUA_YIELD, "a thread cannot fail")?;
    // A hook count of 1, with no hook, is the mark of a thread that a limit has ended.
    // SAFETY: the thread has just failed, which leaves its error on top twice.
    unsafe {
        ffi::lua_pop(builder.thread.0, 1);
        ffi::lua_sethook(builder.thread.0, None, 0, c_int::from(error.is_none()));
    }
    Ok(())
}

const PAUSE: Native = Native(layout::pause);

/// Stands in for each `xpcall`'s handler until the thread is whole, since a forged frame can fail.
extern "C-unwind" fn pass_error(_: *mut ffi::lua_State) -> c_int {
    1
}

/// Raises its last argument. It is also the `__close` of what stands in for a `<close>` local.
unsafe extern "C-unwind" fn raise(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: it is always called with an argument, and this frame owns nothing.
    unsafe { ffi::lua_error(state) }
}

fn site_of<T>(frame: &FramePlan<'_, T>) -> Result<Site, Raise> {
    let Some(site) = frame.prototype.sites.get(frame.call) else {
        fail!("a frame waits in no call");
    };
    let takes_varargs = site.parameters[1] != 0;
    let is_captured =
        |&register: &u8| register < site.callee && site.roles.contains(&(register, Role::Captured));
    Raise::unless(
        frame.registers.len() == usize::from(site.callee),
        "a frame has the wrong registers",
    )?;
    Raise::unless(takes_varargs || frame.varargs.is_empty(), "a frame takes no `...`")?;
    let can_capture =
        frame.captured.is_sorted_by(|a, b| a < b) && frame.captured.iter().all(is_captured);
    Raise::unless(can_capture, "no closure captures a register").map(|()| site)
}

impl<T: Copy> Builder<'_, T> {
    /// Has the thread call `callee`, through protected calls, with so many nils and then `args`. Gives
    /// how it stopped.
    fn call<C: Context>(
        &self,
        cx: &mut Cx<'_, C>,
        handlers: &[T],
        callee: Value,
        nils: usize,
        args: &[T],
    ) -> Result<c_int, Raise> {
        cx.admit_call()?;
        let (state, mut count) = (self.thread.0, 0);
        let mut pass = |cx: &Cx<'_, C>, value: Value| {
            cx.ensure_stack();
            count += 1;
            // SAFETY: the thread is alive and not running, and both stacks have space.
            unsafe {
                Raise::unless(ffi::lua_checkstack(state, 1) != 0, "a stack is too deep")?;
                cx.push_operand(value.operand());
                ffi::lua_xmove(cx.state, state, 1);
            }
            Ok::<_, Raise>(())
        };
        // `xpcall` takes its handler after the function to call.
        let mut outer_handler = None;
        for handler in handlers.iter().copied().map(Some).chain([None]) {
            cx.scope(|cx| {
                let inner = match handler.map(|handler| (self.value)(cx, handler)) {
                    None => callee,
                    Some(Value::Nil) => cx.load(Native::PCALL),
                    Some(Value::Function(_)) => cx.load(Native::XPCALL),
                    Some(_) => fail!("a handler is no function"),
                };
                pass(cx, inner)?;
                let outer = outer_handler.map_or(Value::Nil, |outer| (self.value)(cx, outer));
                if outer.is_nil() { Ok(()) } else { pass(cx, cx.load(Native(pass_error))) }
            })?;
            outer_handler = handler;
        }
        (0..nils).try_for_each(|_| pass(cx, Value::Nil))?;
        args.iter().try_for_each(|&arg| cx.scope(|cx| pass(cx, (self.value)(cx, arg))))?;

        let from = cx.state;
        // SAFETY: the thread is empty, and the first value is then its body, or it waits in a stub for
        // just these values. Resuming is protected.
        Ok(cx.run_on(state, false, || unsafe {
            let is_first = ffi::lua_status(state) == ffi::LUA_OK;
            ffi::lua_resume(state, from, count - c_int::from(is_first), &mut 0)
        }))
    }

    /// Gives each `xpcall` among the thread's frames its real handler.
    fn install_handlers<C: Context>(
        &self,
        cx: &mut Cx<'_, C>,
        frames: &[Activation],
        handlers: impl Iterator<Item = T>,
    ) {
        // SAFETY: the thread has not run since its frames were read.
        let is_call_of = |frame: &Activation, native: Native| unsafe { frame.is_call_of(native.0) };
        let protected = frames
            .iter()
            .filter(|it| is_call_of(it, Native::PCALL) || is_call_of(it, Native::XPCALL));
        for (frame, handler) in protected.zip(handlers) {
            cx.scope(|cx| {
                // SAFETY: the thread is alive. A protected call's first slot has our own handler, which
                // captures the script's. For a `pcall` that captures nothing, and nothing is set.
                unsafe {
                    let ours = cx.keep(self.thread.get(frame.function + 1)).function();
                    let handler = (self.value)(cx, handler);
                    cx.ensure_stack();
                    cx.push_operand(handler.operand());
                    if let Some(ours) = ours {
                        ffi::lua_setupvalue(cx.state, ours.0.0, 1);
                    }
                }
            });
        }
    }

    /// Whether a [`Self::call`] has gone as planned. After an error, a forged `__close` might yield, but
    /// could not call [`PAUSE`].
    fn is_paused(&self, status: c_int) -> bool {
        // SAFETY: the thread is alive, and has yielded.
        status == ffi::LUA_YIELD
            && unsafe { self.thread.innermost().next().is_some_and(|top| top.is_call_of(PAUSE.0)) }
    }

    /// Adds a stub's frame with these registers, and gives the function that captures some of them.
    fn add_stub<C: Context>(
        &self,
        cx: &mut Cx<'_, C>,
        site: &Site,
        handlers: &[T],
        [registers, varargs]: [&[T]; 2],
        captured: &[u8],
    ) -> Result<Value, Raise> {
        cx.reserve(registers.len() + 16)?;
        let registers = Vec::from_iter(registers.iter().map(|&item| (self.value)(cx, item)));
        let is_set =
            |register: u8| registers.get(usize::from(register)).is_some_and(|it| it.is_truthy());
        let closables = site
            .roles
            .iter()
            .filter(|&&(register, role)| role == Role::Closable && is_set(register));
        let mut closables = Vec::from_iter(closables.map(|&(register, _)| register));
        closables.sort_unstable();

        // SAFETY: it is a stub.
        let stub = unsafe { cx.load_bytecode(&stub::frame(site, &closables, captured)) }?;
        let stand_in = (!closables.is_empty()).then(|| cx.new_table());
        if let Some(stand_in) = stand_in {
            cx.set(stand_in, "__close", Native(raise));
            cx.set_metatable(stand_in, Some(stand_in));
        }
        for (variable, value) in cx.variables(stub).zip([PAUSE.operand(), stand_in.operand()]) {
            cx.set_variable(variable, value);
        }
        let status = self.call(cx, handlers, stub.into(), site.parameters[0].into(), varargs)?;
        Raise::unless(self.is_paused(status), "a frame cannot be made")?;

        cx.ensure_stack();
        // SAFETY: the stub has yielded one value, from a call just above its registers. Those are in use,
        // and the collector needs no word of a write to a stack.
        unsafe {
            ffi::lua_xmove(self.thread.0, cx.state, 1);
            let first = self.thread.len() - 1 - usize::from(site.callee);
            for (slot, value) in (first..).zip(registers).take(site.callee.into()) {
                cx.push_operand(value.operand());
                let value = cx.raw(cx.top());
                self.thread.place(slot).into_iter().for_each(|place| value.store(place));
                cx.frame().truncate(cx.top() - 1);
            }
        }
        Ok(cx.peek())
    }

    /// Puts the real function in a stub's place, if its registers hold what that takes on trust.
    fn replace(
        &self,
        stack: &Stack<'_>,
        stub: Activation,
        frame: &FramePlan<'_, T>,
        site: &Site,
    ) -> Result<(), Raise> {
        let function = (self.value)(stack, frame.function).function();
        let function = function.map_or(TValue::NIL, |function| stack.raw(function.0.0));
        // SAFETY: the function is on the stack.
        let is_its_site = unsafe { function.prototype() }.is_some_and(|found| {
            found.last_line as u32 == frame.prototype.mark
                && (found.parameters, found.registers) == (site.parameters, site.registers)
                && found.instruction(site.pc).is_some_and(|found| found.0 == site.instruction.0)
        });
        Raise::unless(is_its_site, "a frame has the wrong function")?;

        // SAFETY: the thread is alive.
        let tag = |register: u8| unsafe { self.thread.get(stub.function + 1 + usize::from(register)) }.tag;
        let is_sound = |&(register, role): &(u8, Role)| match role {
            Role::Captured | Role::Closable => true,
            Role::Constructed => tag(register) == layout::TABLE,
            Role::Counter => [[layout::INTEGER; 3], [layout::FLOAT; 3]]
                .contains(&[0, 1, 2].map(|part| tag(register + part))),
        };
        Raise::unless(
            site.roles.iter().all(is_sound),
            "a register holds what its function cannot have",
        )?;
        // SAFETY: the stub was made for this site, which is the function's, and its registers are sound.
        unsafe { stub.replace(function, site.pc, frame.is_tail_call) };
        Ok(())
    }
}
