//! A copy of a VM's bytes, to be put back at the same addresses.

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use super::guard::Shared;
use super::heap::Heap;
use super::image::Image;
use super::state::Vm;
use crate::Fault;
use crate::vm::memory::Memory;

/// An idle VM, as it was. It keeps the VM's chunks alive, and the [`Shared`] that its threads point to.
pub(crate) struct VmCheckpoint<C> {
    shared: Arc<Shared>,
    image: Arc<Image>,
    memory: Memory,
    slice: u64,
    flags: [bool; 3],
    kill_fault: Option<Box<Fault>>,
    context: PhantomData<fn(&mut C)>,
}

// SAFETY: nothing in it changes once it is made. It reaches the VM only in `restore`, which holds that.
unsafe impl<C> Send for VmCheckpoint<C> {}
// SAFETY: as above.
unsafe impl<C> Sync for VmCheckpoint<C> {}

impl<C> Vm<C> {
    /// None for a VM that mlua owns, since that keeps data outside the VM's heap.
    pub fn checkpoint(&mut self) -> Option<VmCheckpoint<C>> {
        let shared = &*self.shared;
        // SAFETY: the VM is idle, so its allocator is not running.
        let Heap::Arena(arena) = (unsafe { &*shared.heap.get() }) else { return None };
        // SAFETY: as above.
        let image = Arc::new(unsafe { Image::of(arena, self.last_image.as_deref()) });
        (self.last_image, self.has_run) = (Some(Arc::clone(&image)), false);
        let kill_fault = shared.kill_fault.take();
        shared.kill_fault.set(kill_fault.clone());
        Some(VmCheckpoint {
            shared: Arc::clone(&self.shared),
            image,
            memory: shared.memory.clone(),
            slice: shared.meter.slice.get(),
            flags: shared.lasting_flags().map(|flag| flag.get()),
            kill_fault,
            context: PhantomData,
        })
    }
}

impl<C> VmCheckpoint<C> {
    /// The VM as it was.
    ///
    /// # Panics
    ///
    /// If the VM that it was made of exists, and is not `present`.
    pub fn restore(&self, present: Option<Box<Vm<C>>>) -> Box<Vm<C>> {
        let present = present.filter(|vm| Arc::ptr_eq(&vm.shared, &self.shared));
        let mut vm = present.unwrap_or_else(|| Vm::revive(Arc::clone(&self.shared)).into());
        let last_image = vm.last_image.replace(Arc::clone(&self.image));
        let (has_run, shared) = (std::mem::replace(&mut vm.has_run, false), &*vm.shared);
        // SAFETY: this holds the VM, which is idle. With these bytes, the state points only into these
        // chunks, which no one else has had meanwhile, and to `shared`.
        unsafe {
            self.image.restore(last_image.as_deref().filter(|_| !has_run));
            *shared.heap.get() = Heap::Arena(self.image.arena.clone());
        }
        shared.memory.restore(&self.memory);
        shared.meter.slice.set(self.slice);
        shared.lasting_flags().into_iter().zip(self.flags).for_each(|(flag, was)| flag.set(was));
        shared.kill_fault.set(self.kill_fault.clone());
        shared.error.set(None);
        shared.reraised.set(false);
        // A panic in the game's code may have ended a call halfway.
        shared.depth.set(0);
        shared.context.set(ptr::null_mut());
        shared.running.set(shared.main.get());
        shared.task.set(ptr::null_mut());
        shared.is_loading.set(false);
        vm
    }
}
