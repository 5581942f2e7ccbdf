//! A Lua function: its closure and its compiled form.

use std::ffi::{c_int, c_void};

use super::{LUA_CLOSURE, TValue};
use crate::vm::bytecode::Instruction;

#[repr(C)]
pub(in crate::vm::raw) struct Closure {
    next: *mut c_void,
    header: [u8; 2],
    pub upvalue_count: u8,
    gray_list: *mut c_void,
    pub prototype: *mut Proto,
}

#[repr(C)]
pub(in crate::vm::raw) struct Proto {
    next: *mut c_void,
    header: [u8; 2],
    /// The number of parameters, and whether it takes `...`.
    pub parameters: [u8; 2],
    pub registers: u8,
    pub upvalue_count: c_int,
    constant_count: c_int,
    code_len: c_int,
    line_count: c_int,
    child_count: c_int,
    other_counts: [c_int; 2],
    first_line: c_int,
    pub last_line: c_int,
    constants: *mut TValue,
    pub code: *const Instruction,
    children: *const *mut Proto,
}

impl TValue {
    pub fn closure(self) -> Option<*mut Closure> {
        // SAFETY: the tag says which field is in use.
        (self.tag == LUA_CLOSURE).then(|| unsafe { self.payload.object.cast() })
    }

    /// The compiled form of a Lua function.
    ///
    /// # Safety
    ///
    /// It is alive for `'a`.
    pub unsafe fn prototype<'a>(self) -> Option<&'a Proto> {
        // SAFETY: the caller's promise, and a closure keeps its prototype alive.
        self.closure().map(|closure| unsafe { &*(*closure).prototype })
    }
}

impl Proto {
    pub fn instruction(&self, pc: usize) -> Option<Instruction> {
        // SAFETY: the index is checked, and a function's code never changes.
        (pc < self.code_len as usize).then(|| unsafe { *self.code.add(pc) })
    }

    /// One of the functions that are written directly inside it.
    pub fn child(&self, index: usize) -> Option<*mut Self> {
        // SAFETY: the index is checked.
        (index < self.child_count as usize).then(|| unsafe { *self.children.add(index) })
    }
}
