//! Lua values as a save's [`Item`]s, and back. Both sorts of save share this.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::convert::to_live;
use super::format::Item;
use crate::scripting::api::natives;
use crate::scripting::bind::handle;
use crate::scripting::component::{STORE, SUBSCRIPTION, TRACE};
use crate::scripting::runtime::Cx;
use crate::scripting::task::TASK;
use crate::vm::{Push, RegistryRef, Stack, Table, Value};

/// Lua keeps one copy of each string up to this length.
const MAX_INTERNED: usize = 40;

/// The path of each value that a save or a load cannot keep, and why.
pub(super) type Losses = Vec<(String, String)>;

/// How a walk came to a value, for the path in an error.
#[derive(Clone)]
pub(super) enum Via {
    Root(String),
    Key(usize, Item),
    Part(usize, &'static str),
    Variable(usize, String),
}

#[derive(Default)]
pub(super) struct ItemWriter {
    pub strings: Vec<Vec<u8>>,
    by_address: FxHashMap<usize, usize>,
    /// Lua may keep equal long strings at several addresses, and which it does must not show.
    long_strings: FxHashMap<u128, usize>,
    /// One for each node.
    pub vias: Vec<Via>,
    pub losses: Losses,
}

impl ItemWriter {
    /// The item for a value that needs no node.
    pub fn plain(&mut self, stack: &Stack<'_>, value: Value) -> Option<Item> {
        Some(match value {
            Value::Nil => Item::Nil,
            Value::Bool(flag) => Item::Bool(flag),
            Value::Int(number) => Item::Int(number),
            Value::Float(number) => Item::Float(number.to_bits()),
            Value::Str(_) => Item::String(self.string(stack, value)),
            _ => match stack.object(value)? {
                (class, [id, _]) if class.is(&handle::ENTITY) => Item::EntityHandle(id),
                (class, [id, _]) if class.is(&handle::PLAYER) => Item::PlayerHandle(id),
                _ => return None,
            },
        })
    }

    /// Each string is written once, however many places hold it.
    fn string(&mut self, stack: &Stack<'_>, value: Value) -> usize {
        let (strings, bytes) = (&mut self.strings, stack.bytes(value).unwrap_or_default());
        // The strings that scripts can reach stay alive, and so keep their addresses.
        *self.by_address.entry(stack.address(value)).or_insert_with(|| {
            let mut add = || {
                strings.push(bytes.to_vec());
                strings.len() - 1
            };
            match bytes.len() > MAX_INTERNED {
                true => *self.long_strings.entry(xxh3_128(bytes)).or_insert_with(add),
                false => add(),
            }
        })
    }

    /// Notes a value that cannot be saved. `what` continues "it is".
    pub fn lose(&mut self, via: &Via, what: &str) {
        if self.losses.len() < 1000 {
            self.losses.push((self.path(via), format!("it is {what}")));
        }
    }

    pub fn path(&self, via: &Via) -> String {
        const MAX_STEPS: usize = 16;
        let (mut steps, mut via) = (Vec::new(), via);
        let root = loop {
            let (parent, step) = match via {
                Via::Root(root) => break root.as_str(),
                _ if steps.len() == MAX_STEPS => break "...",
                Via::Part(parent, part) => (parent, format!(".{part}")),
                Via::Variable(parent, name) => (parent, format!(".(local {name})")),
                Via::Key(parent, Item::String(key)) => {
                    let key = &self.strings[*key];
                    (parent, format!(".{}", String::from_utf8_lossy(&key[..key.len().min(64)])))
                }
                Via::Key(parent, Item::Int(index)) => (parent, format!("[{index}]")),
                Via::Key(parent, _) => (parent, "[?]".to_owned()),
            };
            steps.push(step);
            via = &self.vias[*parent];
        };
        [root].into_iter().chain(steps.iter().rev().map(String::as_str)).collect()
    }
}

/// A save's strings and objects, in the VM that they belong to. An index that is out of range reads as nil.
pub(super) struct ItemReader {
    strings: RegistryRef,
    objects: RegistryRef,
}

impl ItemReader {
    pub fn new(cx: &mut Cx<'_>, strings: &[Vec<u8>], objects: usize) -> Self {
        cx.scope(|cx| {
            let list = cx.new_table_for(strings.len(), 0);
            strings
                .iter()
                .enumerate()
                .for_each(|(index, bytes)| cx.set(list, index + 1, &bytes[..]));
            Self {
                strings: cx.create_ref(list),
                objects: cx.create_ref(cx.new_table_for(objects, 0)),
            }
        })
    }

    pub fn set_object(&self, stack: &Stack<'_>, index: usize, object: impl Push) {
        stack.set(stack.load_table(&self.objects), index + 1, object);
    }

    pub fn value(&self, stack: &Stack<'_>, item: Item) -> Value {
        let nth = |list, index: usize| stack.get(stack.load_table(list), index.wrapping_add(1));
        match item {
            Item::Nil => Value::Nil,
            Item::Bool(flag) => Value::Bool(flag),
            Item::Int(number) => Value::Int(number),
            Item::Float(bits) => Value::Float(f64::from_bits(bits)),
            Item::String(index) => nth(&self.strings, index),
            Item::Node(index) => nth(&self.objects, index),
            Item::EntityHandle(id) => handle::entity(stack, to_live(&id)),
            Item::PlayerHandle(id) => handle::player(stack, id),
            Item::Store(id) => stack.new_object(&STORE, [id, 0]),
            Item::EndedTask => stack.new_object(&TASK, [0; 2]),
            Item::EndedTrace => stack.new_object(&TRACE, [0; 2]),
            Item::Subscription(id) => stack.new_object(&SUBSCRIPTION, [id, 0]),
        }
    }

    pub fn set_entries(&self, cx: &mut Cx<'_>, table: Table, entries: &[(Item, Item)]) {
        for &(key, value) in entries {
            cx.scope(|cx| cx.set(table, self.value(cx, key), self.value(cx, value)));
        }
    }

    /// One of the host's functions. None if it has no such, or that takes other captures.
    pub fn native(&self, stack: &Stack<'_>, name: &str, captures: &[Item]) -> Option<Value> {
        let found = natives::named(name).filter(|found| found.captures == captures.len())?;
        let captures = Vec::from_iter(captures.iter().map(|&item| self.value(stack, item)));
        stack.new_closure(found.native, &captures[..]).ok().map(Value::from)
    }

    pub fn release(self, stack: &Stack<'_>) {
        stack.release(self.strings);
        stack.release(self.objects);
    }
}
