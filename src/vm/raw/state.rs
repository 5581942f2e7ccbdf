//! The life of one Lua state.

use std::any::TypeId;
use std::cell::Cell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use mlua::ffi::{self, lua_State};
use mlua::{Lua, LuaOptions, StdLib};

use super::call::stack_address;
use super::{Chunk, Cx, Shared, Stack, guard};
use crate::types::limits::Limits;
use crate::vm::meter::Meter;
use crate::vm::{Context, HostBudget, TickUsage};
use crate::{Fault, FaultKind, Name};

/// The collector starts when the heap has doubled, and then does a little work for every 512 bytes
/// allocated. With Lua's own settings, one step is a small VM's whole collection. Each VM's
/// seed brings its start forward a little, so that like enemies do not all collect in one tick.
const GC_PAUSE: c_int = 200;
const GC_WORK: c_int = 4;
const GC_STEP_LOG2: c_int = 9;

/// One Lua state with its guards.
pub(crate) struct Vm<C> {
    context: PhantomData<fn(&mut C)>,
    lua: Lua,
    state: *mut lua_State,
    shared: Arc<Shared>,
}

// SAFETY: with `send`, mlua's state may move between threads, and every method takes `&mut self`.
#[cfg(feature = "send")]
unsafe impl<C> Send for Vm<C> {}
// SAFETY: a shared reference gives access to nothing.
#[cfg(feature = "send")]
unsafe impl<C> Sync for Vm<C> {}

/// The tick's instructions and time so far, and the VM's memory, when [`Vm::enter`] returns.
#[derive(Clone, Copy)]
pub(crate) struct VmUsage {
    pub tick_usage: TickUsage,
    pub memory: usize,
}

impl<C: Context> Vm<C> {
    /// A state with the stock libraries that scripts may have, as yet unguarded. Only an
    /// `extended` one may be shown to the game.
    pub fn new(limits: &Limits, is_group: bool, extended: bool, seed: u64) -> mlua::Result<Self> {
        let libraries =
            StdLib::COROUTINE | StdLib::MATH | StdLib::STRING | StdLib::TABLE | StdLib::UTF8;
        let lua = Lua::new_with(libraries, LuaOptions::default())?;
        // Any limit makes mlua expect refusals, which ours may hand to the game's functions.
        lua.set_memory_limit(isize::MAX as usize)?;
        let state = lua.exec_raw_lua(|raw| raw.state());
        let mut inner_state = ptr::null_mut();
        // SAFETY: the state is live, and no one else has it yet.
        let inner = unsafe { ffi::lua_getallocf(state, &mut inner_state) };
        let shared = Arc::new(Shared {
            meter: Meter::new(limits, is_group, lua.used_memory()),
            context: Cell::new(ptr::null_mut()),
            context_type: TypeId::of::<C>(),
            main: state,
            births: Default::default(),
            running: Cell::new(state),
            task: Cell::new(ptr::null_mut()),
            depth: Cell::new(0),
            stack_base: Cell::new(0),
            error: Cell::new(None),
            reraised: Cell::new(false),
            extended: extended.then(|| lua.weak()),
            inner_allocator: (inner, inner_state),
        });
        // The game may keep the state alive after us, and its threads still point here.
        lua.set_app_data(Arc::clone(&shared));
        // SAFETY: as above. The extra space holds one pointer, and a new state has free slots.
        unsafe {
            let address = Arc::as_ptr(&shared);
            ffi::lua_getextraspace(state).cast::<*const Shared>().write(address);
            ffi::lua_setallocf(state, guard::allocate, address.cast_mut().cast());
            ffi::lua_gc(
                state,
                ffi::LUA_GCINC,
                GC_PAUSE - (seed % 16) as c_int * 4,
                GC_WORK,
                GC_STEP_LOG2,
            );
            for key in C::FIELDS.into_iter().chain([C::UPDATE]) {
                ffi::lua_pushlstring(state, key.as_ptr().cast(), key.len());
            }
        }
        Ok(Self { context: PhantomData, lua, state, shared })
    }

    /// Compiles a file in a VM of its own.
    pub fn compile_alone(path: &Name, source: &[u8]) -> Result<Chunk, Box<Fault>> {
        let vm = Self::new(&Limits::default(), true, false, 0)
            .map_err(|error| Fault::new(FaultKind::Load, error.to_string()))?;
        // SAFETY: the VM is ours alone, and runs nothing.
        unsafe { Stack::new(vm.state) }.compile(path, source)
    }

    /// Runs `body` at the bottom of the VM's stack.
    #[inline]
    pub fn enter<R>(
        &mut self,
        rt: &mut C,
        budget: HostBudget,
        body: impl FnOnce(&mut Cx<'_, C>) -> R,
    ) -> (R, VmUsage) {
        let (state, shared) = (self.state, &*self.shared);
        let is_private = shared.extended.is_none();
        let visit = || {
            shared.meter.admit(budget);
            shared.stack_base.set(stack_address());
            // SAFETY: no script is running, so Rust is, on the main thread (rules 1 and 5).
            let stack = unsafe { Stack::new(state) };
            // The game could be calling the host from inside a frame of its own.
            let stack = Stack { has_keys: is_private, ..stack };
            let mut cx = Cx { stack, rt };
            let result = body(&mut cx);
            cx.clear();
            (
                result,
                VmUsage { tick_usage: shared.meter.tick_usage(), memory: shared.meter.used.get() },
            )
        };
        if is_private { visit() } else { self.lua.exec_raw_lua(|_| visit()) }
    }
}

impl<C> Drop for Vm<C> {
    fn drop(&mut self) {
        let (inner, inner_state) = self.shared.inner_allocator;
        // SAFETY: the lock is held, and every block came from this allocator. mlua frees the
        // allocator's own state only if it finds it in place.
        self.lua.exec_raw_lua(|_| unsafe { ffi::lua_setallocf(self.state, inner, inner_state) });
    }
}
