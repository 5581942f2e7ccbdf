//! Makes VMs by copying one that is set up already.
//!
//! A new VM is a copy of the template's bytes, with its pointers moved to the new address. To learn
//! which words are pointers, the template is built twice, and they are the words that differ.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::Arc;
use std::{ptr, slice};

use mlua::ffi;

use super::arena::{Arena, FIRST_CHUNK};
use super::heap::{self, Heap};
use super::state::LIBRARIES;
use super::{Shared, Stack, Vm, layout};
use crate::types::limits::Limits;
use crate::vm::memory::Memory;
use crate::vm::meter::Meter;
use crate::vm::{Context, Raise, fail};

/// The same in every process, so that nothing can differ between two by the layout of a table. With
/// this one, no two of an entity's standard fields share a hash chain in a table of 16 nodes.
const HASH_SEED: u32 = 556;

type SetUp = fn(&mut Stack<'_>) -> Result<(), Raise>;

pub(crate) struct Template<C> {
    set_up: SetUp,
    /// Without one, as when the arenas are off, each VM is built afresh.
    image: Option<Relocatable>,
    context: PhantomData<fn(&mut C)>,
}

/// A VM's first chunk, as if that began at address 0.
struct Relocatable {
    words: Box<[usize]>,
    /// The indices of the words that point into it.
    pointers: Box<[u32]>,
    main_thread: usize,
    allocated: usize,
}

/// The allocator's data while a state is being built.
struct Builder {
    shared: *const Shared,
    first_block: *mut u8,
    calls: usize,
}

/// Sets the hash seed, and zeroes what is not in use so that two builds can be compared.
unsafe extern "C" fn allocate_zeroed(
    builder: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: `build` registered this function with its `Builder`. The sizes are Lua's own, and no
    // limit applies, so each request is granted.
    unsafe {
        let builder = &mut *builder.cast::<Builder>();
        builder.calls += 1;
        if builder.calls == 2 {
            layout::set_hash_seed(builder.first_block, HASH_SEED);
        }
        let shared = builder.shared.cast_mut().cast();
        let new_block = heap::allocate(shared, ptr::null_mut(), 0, new_size).cast::<u8>();
        if new_size > 0 {
            new_block.write_bytes(0, Arena::usable(new_size));
        }
        if !block.is_null() {
            if new_size > 0 {
                new_block.copy_from_nonoverlapping(block.cast(), old_size.min(new_size));
            }
            block.write_bytes(0, old_size);
            heap::allocate(shared, block, old_size, 0);
        }
        if builder.calls == 1 {
            builder.first_block = new_block;
        }
        new_block.cast()
    }
}

fn new_shared(limits: &Arc<Limits>, memory: Memory, arena: Arena) -> Arc<Shared> {
    memory.set_footprint(arena.footprint);
    Arc::new(Shared::new(Meter::new(Arc::clone(limits)), memory, Heap::Arena(arena), None))
}

impl<C: Context> Template<C> {
    /// `set_up` prepares a state that has the stock libraries. It must do the same each time, and use no
    /// object as a table's key, whose place would depend on its address.
    pub fn new(set_up: SetUp) -> Result<Self, Raise> {
        let mut template = Self { set_up, image: None, context: PhantomData };
        let (first, second) =
            (template.build(&Arc::default(), false)?, template.build(&Arc::default(), false)?);
        template.image = Relocatable::of(&first, &second);
        Ok(template)
    }

    fn build(&self, limits: &Arc<Limits>, is_group: bool) -> Result<Vm<C>, Raise> {
        let shared = new_shared(limits, Memory::new(is_group, 0), Arena::new());
        let mut builder =
            Builder { shared: Arc::as_ptr(&shared), first_block: ptr::null_mut(), calls: 0 };
        let builder = (&raw mut builder).cast();
        // SAFETY: no allocation fails, so nothing here raises. The state stops using `builder` before
        // this returns it.
        unsafe {
            let state = ffi::lua_newstate(allocate_zeroed, builder);
            if !layout::check(state) {
                fail!("this build of Lua is not laid out as Lua 5.4 is");
            }
            let mut vm = Vm::<C>::adopt(state, shared, None);
            ffi::lua_setallocf(state, allocate_zeroed, builder);
            for (name, open) in LIBRARIES {
                ffi::luaL_requiref(state, name.as_ptr(), open, 1);
                ffi::lua_pop(state, 1);
            }
            vm.add_fixtures()?;
            vm.with_stack(self.set_up)?;
            ffi::lua_gc(state, ffi::LUA_GCCOLLECT);
            ffi::lua_setallocf(state, heap::allocate, Arc::as_ptr(&vm.shared).cast_mut().cast());
            vm.shared.meter.set_tick_usage(Default::default());
            Ok(vm)
        }
    }

    #[cfg(test)]
    pub fn is_copied(&self) -> bool {
        self.image.is_some() || Arena::is_disabled()
    }

    pub fn instantiate(
        &self,
        limits: &Arc<Limits>,
        is_group: bool,
        seed: u64,
    ) -> Result<Vm<C>, Raise> {
        let Some(image) = &self.image else {
            return Ok(self.build(limits, is_group)?.started(is_group, seed));
        };
        let arena = Arena::unfilled();
        let start = arena.first_chunk();
        let shared = new_shared(limits, Memory::new(is_group, image.allocated), arena);
        // SAFETY: the chunk is new and of the image's size. With its pointers moved it is an idle state
        // and its allocator's bins, and `adopt` replaces the only two pointers that lead outside it
        // to anything but static data.
        let vm = unsafe {
            let words = start.cast::<usize>();
            words.copy_from_nonoverlapping(image.words.as_ptr(), image.words.len());
            for &index in &image.pointers {
                *words.add(index as usize) += start.expose_provenance();
            }
            Vm::adopt(start.add(image.main_thread).cast(), shared, None)
        };
        Ok(vm.started(is_group, seed))
    }
}

impl Relocatable {
    /// None unless each is all in its first chunk, and they differ only in their pointers.
    fn of<C>(first: &Vm<C>, second: &Vm<C>) -> Option<Self> {
        let words_of = |vm: &Vm<C>| {
            // SAFETY: the VM is idle, and its first chunk was zeroed when it was made.
            unsafe {
                let Heap::Arena(arena) = &*vm.shared.heap.get() else { return None };
                let (start, len) =
                    (arena.first_chunk().cast::<usize>(), FIRST_CHUNK / size_of::<usize>());
                (arena.footprint == FIRST_CHUNK)
                    .then(|| (start.addr(), slice::from_raw_parts(start, len).to_vec()))
            }
        };
        let ((start, mut words), (other_start, others)) = (words_of(first)?, words_of(second)?);
        let shareds = [first, second].map(|vm| Arc::as_ptr(&vm.shared).addr());
        let mut pointers = Vec::new();
        for ((index, word), other) in (0..).zip(&mut words).zip(others) {
            if *word != other && [*word, other] != shareds {
                *word = word
                    .checked_sub(start)
                    .filter(|&offset| offset <= FIRST_CHUNK && other == other_start + offset)?;
                pointers.push(index);
            }
        }
        let (main_thread, allocated) =
            (first.state.addr() - start, first.shared.memory.allocated.get());
        Some(Self { words: words.into(), pointers: pointers.into(), main_thread, allocated })
    }
}
