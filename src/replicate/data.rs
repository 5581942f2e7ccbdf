//! The public fields of an `_sv` as a tree, and the differences between two such trees.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::EntityId;
use crate::bridge::{entity_of, point};
use crate::component::{InstanceId, STORE};
use crate::limits::{Limits, NESTING_CEILING, exceeded, too_deep};
use crate::vm::{Cx, Raise, Table, Value, fail};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Scalar {
    Bool(bool),
    Int(i64),
    Float(Float),
    Text(String),
    /// A string that is not UTF-8.
    Bytes(Vec<u8>),
    Entity(EntityId),
    Point(Float, Float),
    /// A controller, component or service, whose fields travel as a store of their own.
    Store(InstanceId),
}

/// A float that compares by its bits. It reads as a number, unless JSON has none for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "WireFloat", into = "WireFloat")]
pub(super) struct Float(u64);

#[derive(Serialize, Deserialize)]
enum WireFloat {
    Finite(f64),
    Bits(u64),
}

impl Float {
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl From<Float> for WireFloat {
    fn from(float: Float) -> Self {
        if float.get().is_finite() { Self::Finite(float.get()) } else { Self::Bits(float.0) }
    }
}

impl From<WireFloat> for Float {
    fn from(wire: WireFloat) -> Self {
        match wire {
            WireFloat::Finite(number) => Self(number.to_bits()),
            WireFloat::Bits(bits) => Self(bits),
        }
    }
}

pub(super) type Tree = BTreeMap<Scalar, Data>;

#[derive(Clone, PartialEq, PartialOrd)]
pub(super) enum Data {
    Scalar(Scalar),
    Table(Tree),
}

/// One change to a tree. Those within a table follow the table's own, one level deeper, so a
/// message is flat however deep its data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Op {
    depth: u16,
    key: Scalar,
    change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Change {
    Set(Scalar),
    Remove,
    /// The value is a table, made now if it was not.
    Table,
}

/// The changes that turn `old` into `new`.
pub(super) fn diff(old: &Tree, new: &Tree) -> Vec<Op> {
    let mut ops = Vec::new();
    diff_into(old, new, 0, &mut ops);
    ops
}

fn diff_into(old: &Tree, new: &Tree, depth: u16, ops: &mut Vec<Op>) {
    let op = |key: &Scalar, change| Op { depth, key: key.clone(), change };
    ops.extend(old.keys().filter(|key| !new.contains_key(key)).map(|key| op(key, Change::Remove)));
    for (key, data) in new {
        match (data, old.get(key)) {
            (_, Some(before)) if before == data => {}
            (Data::Scalar(value), _) => ops.push(op(key, Change::Set(value.clone()))),
            (Data::Table(inner), before) => {
                ops.push(op(key, Change::Table));
                match before {
                    Some(Data::Table(before)) => diff_into(before, inner, depth + 1, ops),
                    _ => diff_into(&Tree::new(), inner, depth + 1, ops),
                }
            }
        }
    }
}

/// Applies changes. One that makes no sense is passed over.
pub(super) fn patch(tree: &mut Tree, ops: &[Op]) {
    patch_level(tree, &mut ops.iter().peekable(), 0);
}

fn patch_level<'a>(
    tree: &mut Tree,
    ops: &mut std::iter::Peekable<impl Iterator<Item = &'a Op>>,
    depth: u16,
) {
    while let Some(op) = ops.next_if(|op| op.depth >= depth) {
        match &op.change {
            _ if op.depth > depth || usize::from(depth) > NESTING_CEILING => {}
            Change::Set(value) => drop(tree.insert(op.key.clone(), Data::Scalar(value.clone()))),
            Change::Remove => drop(tree.remove(&op.key)),
            Change::Table => {
                let mut inner = match tree.remove(&op.key) {
                    Some(Data::Table(inner)) => inner,
                    _ => Tree::new(),
                };
                patch_level(&mut inner, ops, depth + 1);
                tree.insert(op.key.clone(), Data::Table(inner));
            }
        }
    }
}

/// Adds the stores that a tree refers to.
pub(super) fn references(tree: &Tree, found: &mut Vec<InstanceId>) {
    for data in tree.values() {
        match data {
            Data::Scalar(Scalar::Store(id)) => found.push(*id),
            Data::Scalar(_) => {}
            Data::Table(inner) => references(inner, found),
        }
    }
}

/// What is shared by all the reading for one part of a delta.
pub(super) struct Reading {
    /// The bytes that may still be read. Shared tables unfold, so small stores can stand for huge trees.
    allowance: usize,
    /// Whether every instance has been looked at for a new `_sv`.
    knows_holders: bool,
}

impl Reading {
    pub fn new(limits: &Limits) -> Self {
        Self { allowance: limits.group_memory.max(limits.json_file_size), knows_holders: false }
    }

    /// Reads an instance's public fields. What cannot travel, such as a function, is left out.
    pub fn public_fields(&mut self, cx: &mut Cx<'_>, id: InstanceId) -> Result<Tree, Raise> {
        let Some(data) = cx.instance_table(id).and_then(|table| cx.saved_variables(table)) else {
            return Ok(Tree::new());
        };
        cx.note_saved_variables(data, id);
        let Limits { json_file_size, group_memory, nesting, .. } = cx.rt.config.limits;
        let allowance = json_file_size.min(self.allowance);
        let mut reader = Reader { reading: self, open: Vec::new(), allowance, is_too_deep: false };
        let tree = reader.table(cx, data);
        let (left, is_too_deep) = (reader.allowance, reader.is_too_deep);
        self.allowance -= allowance - left;
        match tree? {
            Some(_) if is_too_deep => fail!("{}", too_deep(nesting)),
            Some(tree) => Ok(tree),
            None if allowance == json_file_size => {
                fail!("{}", exceeded(json_file_size, "bytes in one `_sv`", "max_json_file_size"))
            }
            None => fail!(
                "{}",
                exceeded(group_memory, "bytes of `_sv`s in one delta", "max_group_memory")
            ),
        }
    }
}

fn is_private(cx: &Cx<'_>, key: Value) -> bool {
    cx.bytes(key).is_some_and(|key| key.starts_with(b"_"))
}

fn has_private_key(cx: &mut Cx<'_>, table: Table) -> bool {
    cx.scope(|cx| {
        let mut entries = cx.entries(table);
        std::iter::from_fn(|| entries.next(cx).map(|(key, _)| is_private(cx, key)))
            .any(|found| found)
    })
}

struct Reader<'a> {
    reading: &'a mut Reading,
    open: Vec<usize>,
    allowance: usize,
    /// It reads on, so that which limit is named does not depend on the order of Lua's hash tables.
    is_too_deep: bool,
}

impl Reader<'_> {
    /// None if the allowance has run out.
    fn table(&mut self, cx: &mut Cx<'_>, table: Table) -> Result<Option<Tree>, Raise> {
        cx.reserve(32)?;
        if self.open.len() >= cx.rt.config.limits.nesting {
            self.is_too_deep = true;
            return Ok(Some(Tree::new()));
        }
        self.open.push(cx.address(table));
        let (mut tree, mut entries) = (Tree::new(), cx.entries(table));
        while let Some((key, value)) = entries.next(cx) {
            let is_private = self.open.len() == 1 && is_private(cx, key);
            let weight = |value| 16 + cx.bytes(value).map_or(0, <[u8]>::len);
            let weight = weight(key) + if is_private { 0 } else { weight(value) };
            let Some(allowance) = self.allowance.checked_sub(weight) else {
                self.allowance = 0;
                return Ok(None);
            };
            self.allowance = allowance;
            let Some(key) =
                self.scalar(cx, key).filter(|key| !is_private && !matches!(key, Scalar::Store(_)))
            else {
                continue;
            };
            let data = match (self.scalar(cx, value), value) {
                (Some(scalar), _) => Data::Scalar(scalar),
                // A cycle ends where it closes.
                (None, Value::Table(inner)) if !self.open.contains(&cx.address(inner)) => {
                    match self.table(cx, inner)? {
                        Some(tree) => Data::Table(tree),
                        None => return Ok(None),
                    }
                }
                _ => continue,
            };
            // Two keys can read as one, as equal points do. The same one must win in every run.
            if tree.get(&key).is_none_or(|other| *other < data) {
                tree.insert(key, data);
            }
        }
        self.open.pop();
        Ok(Some(tree))
    }

    /// The instance that a table is, is a copy of, or is the `_sv` of.
    fn store_of(&mut self, cx: &mut Cx<'_>, table: Table) -> Option<InstanceId> {
        if let Some([id, _]) = cx.payload(cx.get(table, "__saved_variables"), &STORE) {
            return Some(id);
        }
        if !self.reading.knows_holders
            && cx.holder_of(table).is_none()
            && has_private_key(cx, table)
        {
            self.reading.knows_holders = true;
            cx.find_new_saved_variables();
        }
        cx.holder_of(table)
    }

    fn scalar(&mut self, cx: &mut Cx<'_>, value: Value) -> Option<Scalar> {
        let float = |number: f64| Float(number.to_bits());
        match (value, cx.bytes(value)) {
            (_, Some(bytes)) => Some(
                String::from_utf8(bytes.to_vec())
                    .map_or_else(|bad| Scalar::Bytes(bad.into_bytes()), Scalar::Text),
            ),
            (Value::Bool(flag), _) => Some(Scalar::Bool(flag)),
            (Value::Int(number), _) => Some(Scalar::Int(number)),
            (Value::Float(number), _) => Some(Scalar::Float(float(number))),
            // Another's `_sv` must go as a store too, or its private fields would go with it.
            _ => (entity_of(cx, value).map(Scalar::Entity))
                .or_else(|| point::get(cx, value).map(|at| Scalar::Point(float(at.x), float(at.y))))
                .or_else(|| self.store_of(cx, value.table()?).map(Scalar::Store)),
        }
    }
}
