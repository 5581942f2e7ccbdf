//! A table's array and hash parts.

use std::ffi::{c_int, c_void};

use mlua::ffi;

use super::{LIGHT_USERDATA, LUA_CLOSURE, Payload, SHORT_STRING, ShortKey, TABLE, TValue};

/// Among a table's flags: its array has the next power of two for its size.
const LIMIT_IS_A_HINT: u8 = 1 << 7;

/// An entry of a table's hash part. It starts like a [`TValue`], but the key is in that one's padding.
#[repr(C)]
struct Node {
    value: Payload,
    value_tag: u8,
    key_tag: u8,
    next: c_int,
    key: Payload,
}

#[repr(C)]
pub(in crate::vm::raw) struct Table {
    next: *mut c_void,
    tag: u8,
    marks: u8,
    flags: u8,
    log2_nodes: u8,
    array_limit: u32,
    array: *mut TValue,
    nodes: *mut Node,
    /// Null if it has only the node that all tables with no fields share.
    last_free: *mut Node,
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
        // SAFETY: the caller's promise.
        let (limit, flags) = unsafe { ((*table).array_limit as usize, (*table).flags) };
        if flags & LIMIT_IS_A_HINT == 0 || limit == 0 { limit } else { limit.next_power_of_two() }
    }

    /// Where `#` starts to look for the end of the array, which decides what it gives if that has holes.
    pub unsafe fn length_hint(table: *const Self) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { (*table).array_limit }
    }

    /// Ignores a hint that Lua could not have given this table.
    pub unsafe fn set_length_hint(table: *mut Self, hint: u32) {
        // SAFETY: the caller's promise. The array's size can be worked out from the hint, as before.
        unsafe {
            let size = Self::array_len(table);
            if size.is_power_of_two() && (size / 2 + 1..=size).contains(&(hint as usize)) {
                (*table).array_limit = hint;
                (*table).flags |= if (hint as usize) < size { LIMIT_IS_A_HINT } else { 0 };
            }
        }
    }

    /// How many nodes of its own it has.
    pub unsafe fn node_count(table: *const Self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { usize::from(!(*table).last_free.is_null()) << (*table).log2_nodes }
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
