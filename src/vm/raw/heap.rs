//! The allocator that Lua calls. It counts and bounds a VM's memory, and numbers its objects.

use std::ffi::{c_int, c_void};
use std::ptr;

use mlua::ffi;
use rustc_hash::FxHashMap;

use super::arena::Arena;
use super::{Shared, Stack, layout};
use crate::vm::meter::SLOW_STRING;
use crate::vm::value::Operand;
use crate::vm::{Push, Value};

/// Copying this many bytes into a new string costs one instruction.
const BYTES_PER_INSTRUCTION: usize = 1024;
/// Lua's stacks have at most a million slots, and a few to spare, of 16 bytes each.
const LARGEST_STACK: usize = 16 << 20;
/// The size of a string that holds one of Lua's fixed error messages.
const LARGEST_MESSAGE: usize = 64;

pub(super) enum Heap {
    Arena(Arena),
    /// For a state that mlua owns.
    Mlua(Box<MluaHeap>),
}

pub(super) struct MluaHeap {
    pub allocator: (ffi::lua_Alloc, *mut c_void),
    /// The serial number of each object, by its block's address.
    pub serials: FxHashMap<usize, u64>,
    pub last_serial: u64,
}

pub(super) unsafe extern "C" fn allocate(
    shared: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: the VM registered this function with a pointer to its `Shared`.
    let shared = unsafe { &*shared.cast::<Shared>() };
    // For a new block, Lua passes the type of the object in place of the old size.
    let (kind, old_size) = if block.is_null() { (old_size, 0) } else { (0, old_size) };
    let memory = &shared.memory;
    let allocated = (memory.allocated.get() - old_size).saturating_add(new_size);
    let is_long_string = kind == ffi::LUA_TSTRING as usize && new_size >= BYTES_PER_INSTRUCTION;
    if new_size > old_size
        && (allocated > memory.limit.get() || is_long_string)
        && !shared.allows(allocated, block.is_null(), new_size, is_long_string)
    {
        return ptr::null_mut();
    }

    // SAFETY: Lua never calls its allocator from inside it, and passes a block's true size.
    let new_block = match unsafe { &mut *shared.heap.get() } {
        // SAFETY: as above.
        Heap::Arena(arena) => unsafe {
            let footprint = arena.footprint;
            let new_block = if new_size == 0 { ptr::null_mut() } else { arena.allocate(new_size) };
            if !block.is_null() {
                if new_size > 0 {
                    new_block.copy_from_nonoverlapping(block.cast(), old_size.min(new_size));
                }
                arena.free(block.cast(), old_size);
            }
            if arena.footprint != footprint
                && memory.set_footprint(arena.footprint)
                && memory.used() > memory.limit.get()
            {
                shared.overdraw();
            }
            new_block.cast()
        },
        // SAFETY: as above.
        Heap::Mlua(heap) => unsafe { heap.allocate(shared, block, kind, old_size, new_size) },
    };
    if !new_block.is_null() || new_size == 0 {
        memory.allocated.set(allocated);
    }
    new_block
}

impl Shared {
    /// Judges a request that passes the limit, or is for a long string.
    ///
    /// One that passes the limit is granted, up to the limit again, because only the hook can collect
    /// garbage and then end the call.
    #[cold]
    fn allows(&self, allocated: usize, is_new: bool, size: usize, is_long_string: bool) -> bool {
        if is_long_string && !self.meter.spend((size / BYTES_PER_INSTRUCTION) as u64) {
            self.interrupt();
        }
        if is_long_string && size > SLOW_STRING {
            self.meter.note_slow_string(size);
            self.interrupt();
        }
        // A refusal while Rust is running would unwind through its frames.
        let may_refuse = !self.context.get().is_null() && is_refusable(is_new, size);
        if may_refuse && allocated / 2 > self.memory.limit.get() {
            self.kill(self.memory.reason(&self.meter.limits));
            return false;
        }
        if allocated > self.memory.limit.get() {
            self.overdraw();
        }
        true
    }

    #[cold]
    fn overdraw(&self) {
        self.memory.is_overdrawn.set(true);
        self.interrupt();
    }
}

impl MluaHeap {
    /// # Safety
    ///
    /// The arguments are Lua's own.
    unsafe fn allocate(
        &mut self,
        shared: &Shared,
        block: *mut c_void,
        kind: usize,
        old_size: usize,
        new_size: usize,
    ) -> *mut c_void {
        let (allocate, state) = self.allocator;
        // SAFETY: this is the allocator that made every block.
        let new_block = unsafe { allocate(state, block, old_size, new_size) };
        if new_size == 0 {
            self.serials.remove(&block.addr());
        } else if (ffi::LUA_TTABLE..=ffi::LUA_TTHREAD).contains(&(kind as c_int)) {
            self.last_serial += 1;
            self.serials.insert(new_block.addr(), self.last_serial);
        } else if kind == layout::PROTOTYPE && !shared.is_loading.get() {
            shared.has_uncounted_code.set(true);
            shared.interrupt();
        }
        new_block
    }
}

/// Objects have serial numbers, which rise in the order in which they are made.
impl Stack<'_> {
    /// The block that holds a table, a closure, a userdata or a thread.
    fn block_of(&self, value: Value) -> Option<*mut u8> {
        let Operand::Slot(slot) = value.operand() else { return None };
        self.raw(slot.0).block()
    }

    fn with_heap<R>(&self, body: impl FnOnce(&mut Heap) -> R) -> R {
        // SAFETY: the allocator is not running, and no `body` calls it.
        body(unsafe { &mut *self.shared.heap.get() })
    }

    /// None for what Lua does not allocate, and for what mlua made before the host had the state.
    pub fn serial(&self, value: Value) -> Option<u64> {
        let block = self.block_of(value)?;
        self.with_heap(|heap| match heap {
            // SAFETY: the object is on the stack, so its block is alive.
            Heap::Arena(_) => Some(unsafe { Arena::serial(block) }),
            Heap::Mlua(heap) => heap.serials.get(&block.addr()).copied(),
        })
    }

    /// A number above that of every object so far, and below that of every later one.
    pub fn next_serial(&self) -> u64 {
        self.with_heap(|heap| match heap {
            Heap::Arena(arena) => arena.next_serial(),
            Heap::Mlua(heap) => {
                heap.last_serial += 1;
                heap.last_serial
            }
        })
    }

    pub fn set_serial(&self, value: Value, serial: u64) {
        let Some(block) = self.block_of(value) else { return };
        self.with_heap(|heap| match heap {
            // SAFETY: the object is on the stack, so its block is alive.
            Heap::Arena(_) => unsafe { Arena::set_serial(block, serial) },
            Heap::Mlua(heap) => _ = heap.serials.insert(block.addr(), serial),
        })
    }
}

/// Whether it is safe to refuse a request that Lua makes while a script runs.
fn is_refusable(is_new: bool, size: usize) -> bool {
    match is_new {
        // `lua_resume` makes its own short error messages before it has protected the call, so a
        // refusal of one would jump over the Rust frames that called it.
        true => size > LARGEST_MESSAGE,
        // A stack cannot be read while it moves, so the fault could not say which line asked.
        false => size > LARGEST_STACK,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_messages_of_lua_resume_are_never_refused() {
        const STRING_HEADER: usize = 24;
        for message in ["C stack overflow", "cannot resume non-suspended coroutine"] {
            assert!(!is_refusable(true, STRING_HEADER + message.len() + 1));
        }
        assert!(is_refusable(true, 1024));
    }
}
