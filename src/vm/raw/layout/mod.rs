//! All that the crate knows of Lua 5.4's private structures, from `lobject.h` and `lstate.h`.
//!
//! Lua is always vendored, and [`check`] compares these with its API before any script runs. Each
//! structure is declared only as far as its last field in use.

mod function;
mod suspended;
mod table;
mod thread;

use std::ffi::{c_int, c_void};
use std::ptr;

use mlua::ffi::{self, lua_State};

pub(super) use suspended::{Activation, Suspended, pause};
pub(super) use table::Table;
pub(super) use thread::{Frame, callers, set_hash_seed, unprotect};

pub(super) const INTEGER: u8 = 3;
pub(super) const FLOAT: u8 = 19;
pub(super) const FALSE: u8 = 1;
pub(super) const TRUE: u8 = 17;
pub(super) const TABLE: u8 = 69;
pub(super) const SHORT_STRING: u8 = 68;
pub(super) const LUA_CLOSURE: u8 = 70;
const LIGHT_USERDATA: u8 = 2;
const LIGHT_FUNCTION: u8 = 22;
/// What the allocator is told for the compiled form of a function.
pub(super) const PROTOTYPE: usize = 10;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) union Payload {
    pub integer: i64,
    pub float: f64,
    pub object: *mut c_void,
    function: ffi::lua_CFunction,
}

/// A value on a stack, in an array or in an upvalue.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct TValue {
    pub payload: Payload,
    pub tag: u8,
}

#[repr(C)]
struct TString {
    next: *mut c_void,
    header: [u8; 3],
    short_len: u8,
    hash: u32,
    chain: *mut c_void,
}

#[repr(C)]
struct UpVal {
    next: *mut c_void,
    header: [u8; 2],
    value: *mut TValue,
    /// While it is open: the next lower one of its thread.
    next_open: *const UpVal,
}

impl TValue {
    pub const NIL: Self = Self { payload: Payload { integer: 0 }, tag: 0 };

    pub fn boolean(flag: bool) -> Self {
        Self { tag: if flag { TRUE } else { FALSE }, ..Self::NIL }
    }

    pub fn integer(integer: i64) -> Self {
        Self { payload: Payload { integer }, tag: INTEGER }
    }

    pub fn float(float: f64) -> Self {
        Self { payload: Payload { float }, tag: FLOAT }
    }

    pub fn key(key: &'static crate::vm::Key) -> Self {
        let object = ptr::from_ref(key).cast_mut().cast();
        Self { payload: Payload { object }, tag: LIGHT_USERDATA }
    }

    pub fn function(function: ffi::lua_CFunction) -> Self {
        Self { payload: Payload { function }, tag: LIGHT_FUNCTION }
    }

    /// One of the `LUA_T*` constants.
    #[inline]
    pub fn kind(self) -> c_int {
        c_int::from(self.tag & 0xf)
    }

    #[inline]
    pub fn number(self) -> Option<f64> {
        // SAFETY: the tag says which field is in use.
        unsafe {
            match self.tag {
                FLOAT => Some(self.payload.float),
                INTEGER => Some(self.payload.integer as f64),
                _ => None,
            }
        }
    }

    #[inline]
    pub fn as_integer(self) -> Option<i64> {
        match self.tag {
            // SAFETY: the tag says which field is in use.
            INTEGER => Some(unsafe { self.payload.integer }),
            _ => None,
        }
    }

    #[inline]
    pub fn table(self) -> Option<*mut Table> {
        // SAFETY: the tag says which field is in use.
        (self.tag == TABLE).then(|| unsafe { self.payload.object.cast() })
    }

    /// How many upvalues it has, if it is a Lua function.
    ///
    /// # Safety
    ///
    /// It is alive.
    pub unsafe fn upvalue_count(self) -> u8 {
        // SAFETY: the caller's promise.
        self.closure().map_or(0, |closure| unsafe { (*closure).upvalue_count })
    }

    /// The allocator's block that holds it, if it is an object other than a string.
    pub fn block(self) -> Option<*mut u8> {
        const IS_COLLECTABLE: u8 = 1 << 6;
        let before = if self.kind() == ffi::LUA_TTHREAD { ffi::LUA_EXTRASPACE } else { 0 };
        // SAFETY: the tag says which field is in use.
        (self.tag & IS_COLLECTABLE != 0 && self.kind() != ffi::LUA_TSTRING)
            .then(|| unsafe { self.payload.object.cast::<u8>().wrapping_sub(before) })
    }

    /// Reads one, without its padding.
    ///
    /// # Safety
    ///
    /// `place` is a live value.
    #[inline(always)]
    pub unsafe fn load(place: *const Self) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self { payload: (*place).payload, tag: (*place).tag } }
    }

    /// Stores it, and leaves alone the padding, where Lua keeps other things.
    ///
    /// # Safety
    ///
    /// `place` is a live value. If this value is an object, that is on a stack or in a table that
    /// [is not marked](Table::is_marked).
    #[inline]
    pub unsafe fn store(self, place: *mut Self) {
        // SAFETY: the caller's promise.
        unsafe { ((*place).payload, (*place).tag) = (self.payload, self.tag) };
    }
}

/// A short string, with what it takes to find it among a table's keys.
#[derive(Clone, Copy)]
pub(super) struct ShortKey(*mut c_void, u32);

impl ShortKey {
    pub const NONE: Self = Self(ptr::null_mut(), 0);

    /// # Safety
    ///
    /// `value` is alive.
    #[inline]
    pub unsafe fn of(value: TValue) -> Option<Self> {
        // SAFETY: the tag says that it is a string.
        (value.tag == SHORT_STRING).then(|| unsafe {
            Self(value.payload.object, (*value.payload.object.cast::<TString>()).hash)
        })
    }

    /// # Safety
    ///
    /// The string is alive for `'a`.
    #[inline]
    pub unsafe fn bytes<'a>(self) -> &'a [u8] {
        let string = self.0.cast::<TString>();
        // SAFETY: a string's bytes follow its header.
        unsafe { std::slice::from_raw_parts(string.add(1).cast(), (*string).short_len.into()) }
    }

    pub fn value(self) -> TValue {
        TValue { payload: Payload { object: self.0 }, tag: SHORT_STRING }
    }
}

/// Where a closed upvalue keeps its integer.
///
/// # Safety
///
/// `id` comes from `lua_upvalueid`, for a Lua function.
pub(super) unsafe fn integer_in_upvalue(id: *mut c_void) -> *mut i64 {
    // SAFETY: the caller's promise.
    unsafe { (*id.cast::<UpVal>()).value.cast() }
}

/// Whether these declarations agree with what Lua's API shows.
///
/// # Safety
///
/// `state` is a new thread with an empty stack, and its allocator refuses nothing.
pub(super) unsafe fn check(state: *mut lua_State) -> bool {
    // SAFETY: a new thread has free slots. Each pointer is compared before it is followed.
    unsafe {
        let frame = Frame(state);
        ffi::lua_createtable(state, 2, 8);
        ffi::lua_pushvalue(state, 1);
        ffi::lua_pushinteger(state, 3);
        ffi::lua_rawset(state, 1);
        ffi::lua_pushstring(state, c"key".as_ptr());
        ffi::lua_pushnumber(state, 1.5);
        ffi::lua_setfield(state, 1, c"key".as_ptr());
        ffi::lua_pushinteger(state, 7);
        ffi::lua_rawseti(state, 1, 2);
        let is_at = |value: TValue, index| {
            value.table().is_some_and(|table| ptr::addr_eq(table, ffi::lua_topointer(state, index)))
        };
        let [table, key] = [1, 2].map(|index| frame.get(index).unwrap_or(TValue::NIL));
        let is_sound = ffi::lua_version(state) == 504.0
            && frame.len() == 2
            && is_at(table, 1)
            && is_at(frame.registry(), ffi::LUA_REGISTRYINDEX)
            && table.table().zip(ShortKey::of(key)).is_some_and(|(raw, key)| {
                let number = |place: Option<*mut TValue>| (*place?).number();
                Table::capacity(raw) == 10
                    && Table::node_count(raw) == 8
                    && key.bytes() == b"key"
                    && number(Table::field(raw, key)) == Some(1.5)
                    && number(Table::by_address(raw, table).flatten()) == Some(3.0)
                    && number(Table::item(raw, 2)) == Some(7.0)
            });
        ffi::lua_settop(state, 0);
        is_sound && suspended::check()
    }
}
