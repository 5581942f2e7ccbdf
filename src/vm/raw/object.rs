//! Our userdata: handles, points and the `game` object.

use std::ptr;

use mlua::ffi;

use super::{Native, Stack};
use crate::vm::value::Slot;
use crate::vm::{Key, Push, Table, Value};

/// Marks the metatables made here, which no script can reach.
static OURS: Key = Key("ours");

/// A type of userdata. Its identity is its address, so it must be a `static`.
pub(crate) struct Class {
    pub name: &'static str,
    /// Where each VM keeps the class's metatable, once it has needed it.
    key: Key,
    metamethods: &'static [(&'static str, Native)],
}

/// Every object is two words of plain data, so none needs a finaliser.
type Payload = [u64; 2];

#[derive(Clone, Copy)]
struct Object {
    class: &'static Class,
    payload: Payload,
}

impl Class {
    pub const fn new(name: &'static str, metamethods: &'static [(&'static str, Native)]) -> Self {
        Self { name, key: Key(name), metamethods }
    }

    pub fn is(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Stack<'_> {
    pub fn new_object(&self, class: &'static Class, payload: Payload) -> Value {
        self.ensure_stack();
        // SAFETY: stack space was just reserved. The block is large enough, and is written unaligned.
        let slot = unsafe {
            let block = ffi::lua_newuserdatauv(self.state, size_of::<Object>(), 0);
            block.cast::<Object>().write_unaligned(Object { class, payload });

            Slot(self.top())
        };
        let metatable = self.class_metatable(class);
        self.ensure_stack();
        // SAFETY: stack space was just reserved, and only values made in this method are dropped.
        unsafe {
            self.push_operand(metatable.operand());
            ffi::lua_setmetatable(self.state, slot.0);
            ffi::lua_settop(self.state, slot.0);
        }
        Value::Userdata(slot)
    }

    pub fn class_metatable(&self, class: &'static Class) -> Table {
        self.private_table(&class.key, |metatable| {
            self.set(metatable, &OURS, true);
            self.set(metatable, "__name", class.name);
            self.set(metatable, "__metatable", class.name);
            for &(name, metamethod) in class.metamethods {
                self.set(metatable, name, metamethod);
            }
        })
    }

    fn block(&self, value: Value) -> Option<*mut Object> {
        let Value::Userdata(Slot(index)) = value else {
            return None;
        };
        if self.type_at(index) != ffi::LUA_TUSERDATA {
            return None;
        }
        let metatable = self.metatable(value)?;
        let is_ours = self.get(metatable, &OURS).is_truthy();
        // SAFETY: only the metatable that was just pushed is dropped.
        unsafe {
            ffi::lua_settop(self.state, metatable.0.0 - 1);
            is_ours.then(|| ffi::lua_touserdata(self.state, index).cast())
        }
    }

    /// The class and payload of one of our objects.
    #[inline]
    pub fn object(&self, value: Value) -> Option<(&'static Class, Payload)> {
        // SAFETY: only `new_object` gives a userdata a marked metatable.
        let object = unsafe { self.block(value)?.read_unaligned() };
        Some((object.class, object.payload))
    }

    /// The payload of an object of this class.
    #[inline]
    pub fn payload(&self, value: Value, class: &Class) -> Option<Payload> {
        self.object(value).filter(|(found, _)| found.is(class)).map(|(_, payload)| payload)
    }

    pub fn set_payload(&self, value: Value, payload: Payload) {
        if let Some(block) = self.block(value) {
            // SAFETY: as in `object`; nothing keeps a reference into a block.
            unsafe { block.write_unaligned(Object { payload, ..block.read_unaligned() }) };
        }
    }
}
