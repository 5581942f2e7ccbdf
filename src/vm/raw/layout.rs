//! All that the crate knows of Lua 5.4's private structures, from `lobject.h` and `lstate.h`.
//!
//! Lua is always vendored, and [`check`] compares these with its API before any script runs. Each
//! structure is declared only as far as its last field in use.

use std::ffi::{c_int, c_void};
use std::ptr;

use mlua::ffi::{self, lua_State};

use crate::vm::bytecode::{Instruction, Op};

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

/// An entry of a table's hash part. It starts like a [`TValue`], but the key is in that one's padding.
#[repr(C)]
pub(super) struct Node {
    value: Payload,
    value_tag: u8,
    key_tag: u8,
    next: c_int,
    key: Payload,
}

#[repr(C)]
pub(super) struct Table {
    next: *mut c_void,
    tag: u8,
    marks: u8,
    flags: u8,
    log2_nodes: u8,
    array_limit: u32,
    array: *mut TValue,
    nodes: *mut Node,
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
struct Closure {
    next: *mut c_void,
    header: [u8; 2],
    upvalue_count: u8,
}

#[repr(C)]
struct UpVal {
    next: *mut c_void,
    header: [u8; 2],
    value: *mut TValue,
}

#[repr(C)]
struct CallInfo {
    function: *mut TValue,
    top: *mut TValue,
    previous: *mut CallInfo,
    next: *mut CallInfo,
    /// For a Lua function: its next instruction.
    saved_pc: *const Instruction,
}

#[repr(C)]
struct State {
    next: *mut c_void,
    header: [u8; 6],
    top: *mut TValue,
    global: *mut Global,
    frame: *mut CallInfo,
}

#[repr(C)]
struct Global {
    /// The allocator, the collector's counts and the string table's buckets.
    unused: [usize; 7],
    string_counts: [c_int; 2],
    registry: TValue,
    nil: TValue,
    seed: u32,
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
        match self.tag {
            FLOAT => Some(unsafe { self.payload.float }),
            INTEGER => Some(unsafe { self.payload.integer } as f64),
            _ => None,
        }
    }

    #[inline]
    pub fn as_integer(self) -> Option<i64> {
        // SAFETY: the tag says which field is in use.
        (self.tag == INTEGER).then(|| unsafe { self.payload.integer })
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
        // SAFETY: the tag says that it is a closure.
        if self.tag == LUA_CLOSURE {
            unsafe { (*self.payload.object.cast::<Closure>()).upvalue_count }
        } else {
            0
        }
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

/// For all of these, the table is alive. A place lasts until the table next gains a key.
impl Table {
    /// Where the value of a key is, if the table has the key. That value may be nil.
    #[inline]
    pub unsafe fn field(table: *const Self, ShortKey(key, hash): ShortKey) -> Option<*mut TValue> {
        // SAFETY: a table has at least one node, and each chain stays among its nodes.
        unsafe {
            let mut node = (*table).nodes.add(hash as usize & ((1 << (*table).log2_nodes) - 1));
            while (*node).key_tag != SHORT_STRING || (*node).key.object != key {
                if (*node).next == 0 {
                    return None;
                }
                node = node.offset((*node).next as isize);
            }
            Some(node.cast())
        }
    }

    /// The same for a key that is found by its address, if it is one.
    #[inline]
    pub unsafe fn by_address(table: *const Self, key: TValue) -> Option<Option<*mut TValue>> {
        if !matches!(key.tag, LIGHT_USERDATA | TABLE | LUA_CLOSURE) {
            return None;
        }
        // SAFETY: as in `field`.
        unsafe {
            let (address, last) = (key.payload.object, (1u32 << (*table).log2_nodes) - 1);
            let mut node = (*table).nodes.add((address.addr() as u32 % (last | 1)) as usize);
            while (*node).key_tag != key.tag || (*node).key.object != address {
                if (*node).next == 0 {
                    return Some(None);
                }
                node = node.offset((*node).next as isize);
            }
            Some(Some(node.cast()))
        }
    }

    /// Where the value of an integer key is, if that is surely in the array part.
    #[inline]
    pub unsafe fn item(table: *const Self, key: i64) -> Option<*mut TValue> {
        let index = (key as u64).wrapping_sub(1);
        // SAFETY: the limit is never above the array's size.
        unsafe { (index < (*table).array_limit.into()).then(|| (*table).array.add(index as usize)) }
    }

    /// Sets, if asked, and reads a bit of its flags that Lua does not use.
    #[inline]
    pub unsafe fn spare_flag(table: *mut Self, set: bool) -> bool {
        const SPARE: u8 = 1 << 6;
        // SAFETY: the caller's promise.
        unsafe {
            (*table).flags |= if set { SPARE } else { 0 };
            (*table).flags & SPARE != 0
        }
    }

    /// Whether the collector has finished with it, and so must hear of any object that it gains.
    #[inline]
    pub unsafe fn is_marked(table: *const Self) -> bool {
        const BLACK: u8 = 1 << 5;
        // SAFETY: the caller's promise.
        unsafe { (*table).marks & BLACK != 0 }
    }

    #[inline]
    pub unsafe fn array_len(table: *const Self) -> usize {
        const LIMIT_IS_A_HINT: u8 = 1 << 7;
        // SAFETY: the caller's promise.
        let (limit, flags) = unsafe { ((*table).array_limit as usize, (*table).flags) };
        if flags & LIMIT_IS_A_HINT == 0 || limit == 0 { limit } else { limit.next_power_of_two() }
    }

    /// A hash of the addresses of its keys. Zero if any is not a short string.
    pub unsafe fn fingerprint(table: *const Self) -> i64 {
        // SAFETY: it has so many nodes, and the tags say which fields are in use.
        unsafe {
            let (nodes, mut sum) =
                (std::slice::from_raw_parts((*table).nodes, 1 << (*table).log2_nodes), 1u64);
            for node in nodes.iter().filter(|node| node.value_tag & 0xf != 0) {
                if node.key_tag != SHORT_STRING {
                    return 0;
                }
                sum = sum.wrapping_add(crate::types::digest::Digest::of(node.key.object.addr()));
            }
            let has_items =
                (0..Self::array_len(table)).any(|at| (*(*table).array.add(at)).tag & 0xf != 0);
            if has_items { 0 } else { sum as i64 }
        }
    }

    /// How many places for entries it has: first those of the array, then the nodes.
    #[inline]
    pub unsafe fn capacity(table: *const Self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { Self::array_len(table) + (1 << (*table).log2_nodes) }
    }

    /// The first entry at `position` or later: its position, key and value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn entry_from(
        table: *const Self,
        mut position: usize,
    ) -> Option<(usize, TValue, TValue)> {
        // SAFETY: each index is checked against its part's size.
        unsafe {
            let items = Self::array_len(table);
            while position < items {
                let value = TValue::load((*table).array.add(position));
                if value.kind() != ffi::LUA_TNIL {
                    return Some((position, TValue::integer(position as i64 + 1), value));
                }
                position += 1;
            }
            while position - items < 1 << (*table).log2_nodes {
                let node = &*(*table).nodes.add(position - items);
                let value = TValue { payload: node.value, tag: node.value_tag };
                if value.kind() != ffi::LUA_TNIL {
                    return Some((
                        position,
                        TValue { payload: node.key, tag: node.key_tag },
                        value,
                    ));
                }
                position += 1;
            }
            None
        }
    }
}

/// The stack frame that a thread is running. For all of its methods, the thread is alive.
#[derive(Clone, Copy)]
pub(super) struct Frame(pub *mut lua_State);

impl Frame {
    #[inline]
    fn state(self) -> *mut State {
        self.0.cast()
    }

    /// `lua_gettop`.
    #[inline]
    pub unsafe fn len(self) -> c_int {
        // SAFETY: both point into the thread's stack.
        unsafe { (*self.state()).top.offset_from((*(*self.state()).frame).function) as c_int - 1 }
    }

    /// How many more values it surely has space for.
    #[inline]
    pub unsafe fn free_slots(self) -> isize {
        // SAFETY: both point into the thread's stack.
        unsafe { (*(*self.state()).frame).top.offset_from((*self.state()).top) }
    }

    /// The value in a slot, counted from 1. None past the top.
    #[inline]
    pub unsafe fn get(self, index: c_int) -> Option<TValue> {
        // SAFETY: the index is checked against the frame's size.
        unsafe {
            ((index.wrapping_sub(1) as u32) < self.len() as u32)
                .then(|| TValue::load((*(*self.state()).frame).function.add(index as usize)))
        }
    }

    #[inline]
    pub unsafe fn registry(self) -> TValue {
        // SAFETY: the caller's promise.
        unsafe { TValue::load(&raw const (*(*self.state()).global).registry) }
    }

    /// There must be space for it.
    #[inline]
    pub unsafe fn push(self, value: TValue) {
        // SAFETY: the caller's promise. The collector needs no word of a write to a stack.
        unsafe {
            value.store((*self.state()).top);
            (*self.state()).top = (*self.state()).top.add(1);
        }
    }

    /// Drops values. `len` must not be above the frame's, and no slot may be waiting to be closed.
    #[inline]
    pub unsafe fn truncate(self, len: c_int) {
        // SAFETY: the caller's promise.
        unsafe { (*self.state()).top = (*(*self.state()).frame).function.add(len as usize + 1) }
    }

    /// If a Lua function has called the running one: the instruction that did, and the next.
    #[inline]
    pub unsafe fn call_site(self) -> Option<[Instruction; 2]> {
        // SAFETY: a Lua function that is calling has passed one instruction, and ends with a return.
        unsafe {
            let caller = (*(*self.state()).frame).previous.as_ref()?;
            let last = ((*caller.function).tag == LUA_CLOSURE).then(|| *caller.saved_pc.sub(1))?;
            matches!(last.op(), Op::CALL | Op::TFORCALL).then(|| [last, *caller.saved_pc])
        }
    }
}

/// How many Lua functions on a thread are stopped at something other than a call, down to the nearest
/// frame of one of the C functions in `limit`.
///
/// # Safety
///
/// The thread is alive, and is running a C function.
pub(super) unsafe fn frames_between_calls(
    state: *mut lua_State,
    limit: [ffi::lua_CFunction; 2],
) -> u64 {
    // SAFETY: the caller's promise. A Lua function below the top has passed one instruction.
    unsafe {
        let (mut frame, mut count) = ((*(*state.cast::<State>()).frame).previous, 0);
        while let Some(CallInfo { function, previous, saved_pc, .. }) = frame.as_ref() {
            let TValue { payload, tag } = TValue::load(*function);
            if tag == LIGHT_FUNCTION
                && limit.into_iter().any(|end| ptr::fn_addr_eq(end, payload.function))
            {
                break;
            }
            let is_calling =
                || matches!((*saved_pc.sub(1)).op(), Op::CALL | Op::TAILCALL | Op::TFORCALL);
            count += u64::from(tag == LUA_CLOSURE && !is_calling());
            frame = *previous;
        }
        count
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

/// Sets the seed of a state's string hashes.
///
/// # Safety
///
/// `block` is the first that `lua_newstate` allocated, and it is now allocating its second.
pub(super) unsafe fn set_hash_seed(block: *mut u8, seed: u32) {
    // SAFETY: by then the main thread points to the global state, and no string exists.
    unsafe { (*(*block.add(ffi::LUA_EXTRASPACE).cast::<State>()).global).seed = seed };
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
                    && key.bytes() == b"key"
                    && number(Table::field(raw, key)) == Some(1.5)
                    && number(Table::by_address(raw, table).flatten()) == Some(3.0)
                    && number(Table::item(raw, 2)) == Some(7.0)
            });
        ffi::lua_settop(state, 0);
        is_sound
    }
}
