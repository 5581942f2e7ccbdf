//! One Lua state, and the typed layer through which the rest of the crate uses it.
//!
//! Everything exported here is safe. The `unsafe` code, and the argument for it, is in [`raw`].

mod births;
mod meter;
mod raise;
mod raw;
mod value;

pub(crate) use meter::{Allowance, Effort};
pub(crate) use raise::{Outcome, Raise, fail};
pub(crate) use raw::{
    Chunk, Class, Cx, MOTION_FIELDS, Native, NativeFn, Resumed, Returned, Stack, ThreadStatus,
    Variable, Vm,
};
pub(crate) use value::{Function, Handle, Key, Operand, Push, Run, Table, Thread, Value, Values};

/// What native functions work on. This room only carries it from one frame to the next.
type Context = crate::runtime::Runtime;

/// Makes a [`Native`] from a `fn(&mut Cx) -> Outcome`. It costs a VM no memory.
macro_rules! native {
    ($body:expr) => {{
        struct Body;
        impl $crate::vm::NativeFn for Body {
            #[inline(always)]
            fn run(cx: &mut $crate::vm::Cx<'_>) -> $crate::vm::Outcome {
                let body: fn(&mut $crate::vm::Cx<'_>) -> $crate::vm::Outcome = $body;
                body(cx)
            }
        }
        $crate::vm::Native::of::<Body>()
    }};
}
pub(crate) use native;
