//! The life of one Lua state.

use std::any::TypeId;
use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use mlua::ffi::{self, lua_State};
use mlua::{Lua, LuaOptions, StdLib};

use super::call::stack_address;
use super::heap::{self, Heap, MluaHeap};
use super::image::Image;
use super::layout::ShortKey;
use super::prefetch;
use super::{Cx, Shared, Stack};
use crate::types::limits::Limits;
use crate::vm::memory::Memory;
use crate::vm::meter::Meter;
use crate::vm::{Context, Key, Raise, TickUsage};

/// The collector starts when the heap has doubled, and then does a little work for every 512 bytes
/// allocated. With Lua's own settings, one step is a small VM's whole collection. Each VM's
/// seed brings its start forward a little, so that like enemies do not all collect in one tick.
const GC_PAUSE: c_int = 200;
const GC_STEP_LOG2: c_int = 9;
/// How much work that is. A group's heap can be large, so it works as slowly as Lua allows.
const GC_WORK: c_int = 4;
const GC_WORK_IN_GROUP: c_int = 1;

/// The stock libraries that scripts may have, once they are guarded.
pub(super) const LIBRARIES: [(&CStr, ffi::lua_CFunction); 6] = [
    (c"_G", ffi::luaopen_base),
    (c"coroutine", ffi::luaopen_coroutine),
    (c"table", ffi::luaopen_table),
    (c"string", ffi::luaopen_string),
    (c"utf8", ffi::luaopen_utf8),
    (c"math", ffi::luaopen_math),
];

/// In the registry: a list that keeps the strings of [`Shared::keys`] alive.
static KEYS: Key = Key("keys");

/// One Lua state with its guards. One in an arena is never closed: it has no finalisers, so
/// dropping the arena frees all of it.
pub(crate) struct Vm<C> {
    pub(super) state: *mut lua_State,
    pub(super) shared: Arc<Shared>,
    /// The owner of a state that the game may see.
    lua: Option<Lua>,
    /// Its bytes at the last checkpoint or rollback, and whether they may have changed since.
    pub(super) last_image: Option<Arc<Image>>,
    pub(super) has_run: bool,
    context: PhantomData<fn(&mut C)>,
}

// SAFETY: with `send`, mlua's state may move between threads, and every method takes `&mut self`.
#[cfg(feature = "send")]
unsafe impl<C> Send for Vm<C> {}
// SAFETY: a shared reference gives access to nothing.
#[cfg(feature = "send")]
unsafe impl<C> Sync for Vm<C> {}

/// What all of a host's VMs have used.
#[derive(Clone, Copy, Default)]
pub(crate) struct HostUsage {
    /// Counts the times that the limits for one tick have been renewed, which paused ticks do too.
    pub period: u64,
    pub tick: TickUsage,
    pub memory: usize,
}

impl<C: Context> Vm<C> {
    /// A state that mlua owns, so that it can be shown to the game. Its libraries are not yet guarded.
    pub fn for_game(limits: &Arc<Limits>, is_group: bool, seed: u64) -> Result<Self, Raise> {
        let libraries =
            StdLib::COROUTINE | StdLib::MATH | StdLib::STRING | StdLib::TABLE | StdLib::UTF8;
        let lua =
            Lua::new_with(libraries, LuaOptions::default()).map_err(|error| error.to_string())?;
        // Any limit makes mlua expect refusals, which ours may hand to the game's functions.
        lua.set_memory_limit(isize::MAX as usize).map_err(|error| error.to_string())?;
        let (state, mut data) = (lua.exec_raw_lua(|raw| raw.state()), ptr::null_mut());
        // SAFETY: the state is live, and no one else has it yet.
        let allocator = (unsafe { ffi::lua_getallocf(state, &mut data) }, data);
        let heap = Heap::Mlua(Box::new(MluaHeap {
            allocator,
            serials: Default::default(),
            last_serial: 0,
        }));
        let (meter, memory) =
            (Meter::new(Arc::clone(limits)), Memory::new(is_group, lua.used_memory()));
        let shared = Arc::new(Shared::new(meter, memory, heap, Some(lua.weak())));
        // The game may keep the state alive after us, and its threads still point here.
        lua.set_app_data(Arc::clone(&shared));
        // SAFETY: as above.
        let mut vm = unsafe { Self::adopt(state, shared, Some(lua)) };
        vm.with_stack(|stack| {
            // mlua has made these before they could be numbered.
            for (name, _) in LIBRARIES {
                stack.set_serial(stack.get(stack.globals(), name.to_bytes()), stack.next_serial());
            }
        });
        vm.add_fixtures()?;
        Ok(vm.started(is_group, seed))
    }

    /// # Safety
    ///
    /// `state` is an idle main thread, which no one else uses, and its blocks are those of `shared`'s heap.
    pub(super) unsafe fn adopt(
        state: *mut lua_State,
        shared: Arc<Shared>,
        lua: Option<Lua>,
    ) -> Self {
        let address = Arc::as_ptr(&shared);
        // SAFETY: the caller's promise. The extra space holds one pointer.
        unsafe {
            ffi::lua_getextraspace(state).cast::<*const Shared>().write(address);
            ffi::lua_setallocf(state, heap::allocate, address.cast_mut().cast());
        }
        shared.context_type.set(TypeId::of::<C>());
        shared.main.set(state);
        shared.running.set(state);
        shared.meter.set_tick_usage(TickUsage::default());
        Self { state, shared, lua, last_image: None, has_run: true, context: PhantomData }
    }

    /// Works in a VM that is then dropped.
    pub fn use_once<R>(mut self, body: impl FnOnce(&mut Stack<'_>) -> R) -> R {
        self.with_stack(body)
    }

    /// Runs `body` on a VM that runs no script meanwhile, and that the game has not seen.
    pub(super) fn with_stack<R>(&mut self, body: impl FnOnce(&mut Stack<'_>) -> R) -> R {
        self.has_run = true;
        // SAFETY: nothing is running, so the main thread is the current one.
        let mut stack = unsafe { Stack::new(self.state) };
        let result = body(&mut stack);
        stack.clear();
        result
    }

    /// Makes the objects that [`Self::started`] finds.
    pub(super) fn add_fixtures(&mut self) -> Result<(), Raise> {
        self.with_stack(|stack| {
            let keys = stack.private_table(&KEYS, drop);
            C::FIELDS.into_iter().chain([C::UPDATE]).for_each(|key| stack.append(keys, key));
            stack.add_fuel()
        })
    }

    pub(super) fn started(mut self, is_group: bool, seed: u64) -> Self {
        self.with_stack(|stack| {
            let (keys, shared) = (stack.private_table(&KEYS, drop), stack.shared);
            let work = if is_group { GC_WORK_IN_GROUP } else { GC_WORK };
            // SAFETY: the registry keeps the strings and the fuel alive, and the state is idle.
            unsafe {
                for (place, key) in (1i64..).zip(&shared.keys) {
                    stack.get(keys, place);
                    key.set(ShortKey::of(stack.raw(stack.top())).expect("the names are short"));
                }
                shared.meter.fuel.move_to(stack.place_of_fuel());
                ffi::lua_gc(
                    stack.state,
                    ffi::LUA_GCINC,
                    GC_PAUSE - (seed % 16) as c_int * 4,
                    work,
                    GC_STEP_LOG2,
                );
            }
        });
        self
    }

    /// Starts to fetch what a call is likely to read: the main thread, and a small script's own objects.
    /// Those follow the libraries, in chunks that the system has usually put side by side.
    pub fn prefetch(&self) {
        const LIBRARIES_SIZE: usize = 15_000;
        prefetch(Arc::as_ptr(&self.shared), size_of::<Shared>());
        prefetch(self.state, 1024);
        prefetch(self.state.wrapping_byte_add(LIBRARIES_SIZE), 18_000);
    }

    /// Runs `body` at the bottom of the VM's stack. `usage` leaves out this VM's memory. Gives the
    /// result, the tick's usage afterwards, and this VM's memory.
    #[inline(always)]
    pub fn enter<R>(
        &mut self,
        rt: &mut C,
        usage: HostUsage,
        body: impl FnOnce(&mut Cx<'_, C>) -> R,
    ) -> (R, TickUsage, usize) {
        self.has_run = true;
        let (state, shared) = (self.state, &*self.shared);

        match &self.lua {
            None => visit(state, shared, rt, usage, body),
            Some(lua) => visit_locked(lua, || visit(state, shared, rt, usage, body)),
        }
    }
}

#[inline(never)]
fn visit_locked<R>(lua: &Lua, visit: impl FnOnce() -> R) -> R {
    lua.exec_raw_lua(|_| visit())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn visit<C, R>(
    state: *mut lua_State,
    shared: &Shared,
    rt: &mut C,
    usage: HostUsage,
    body: impl FnOnce(&mut Cx<'_, C>) -> R,
) -> (R, TickUsage, usize) {
    shared.meter.set_tick_usage(usage.tick);
    shared.memory.begin_visit(&shared.meter.limits, usage.period, usage.memory);
    shared.stack_base.set(stack_address());
    // SAFETY: the one caller holds the VM, and no script is running (rules 1 and 5).
    let mut cx = Cx { stack: unsafe { Stack::new(state) }, rt };
    let result = body(&mut cx);
    cx.clear();
    (result, shared.meter.tick_usage(), shared.memory.used())
}

impl<C> Vm<C> {
    /// The VM of a checkpoint, after the last has been dropped. It must be restored before it runs.
    pub(super) fn revive(shared: Arc<Shared>) -> Self {
        assert!(!shared.is_held.swap(true, Ordering::Acquire), "a VM exists once at a time");
        Self {
            state: shared.main.get(),
            shared,
            lua: None,
            last_image: None,
            has_run: true,
            context: PhantomData,
        }
    }
}

impl<C> Drop for Vm<C> {
    fn drop(&mut self) {
        // SAFETY: this still holds the VM. A checkpoint that outlives it has the chunks that it needs.
        if let Heap::Arena(arena) = unsafe { &mut *self.shared.heap.get() } {
            arena.chunks = Arc::default();
        }
        self.shared.is_held.store(false, Ordering::Release);
        self.lua.iter().for_each(|lua| {
            // SAFETY: the lock is held, and every block came from this allocator. mlua frees the
            // allocator's own state only if it finds it in place.
            lua.exec_raw_lua(|_| unsafe {
                if let Heap::Mlua(heap) = &*self.shared.heap.get() {
                    ffi::lua_setallocf(self.state, heap.allocator.0, heap.allocator.1);
                }
            })
        });
    }
}
