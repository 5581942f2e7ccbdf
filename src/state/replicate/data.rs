//! The public fields of an `_sv` as a tree, and the differences between two such trees.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::EntityId;
use crate::scripting::bind::walker::{Plain, Refusal, Walker};
use crate::scripting::component;
use crate::scripting::component::{InstanceId, STORE};
use crate::scripting::runtime::Cx;
use crate::types::limits::{Limits, NESTING_CEILING, exceeded, too_deep};
use crate::vm::{Raise, Table, Value, fail};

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

/// The changes that make `new` from `old`.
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
    bytes_left: usize,
    walker: Walker,
    /// True once a table nests too deeply. Reading goes on, so that which limit is named does not
    /// depend on the order of Lua's hash tables.
    is_too_deep: bool,
}

impl Reading {
    pub fn new(limits: &Limits) -> Self {
        let bytes_left = limits.group_memory.max(limits.json_file_size);
        Self { bytes_left, walker: Walker::new(limits.nesting), is_too_deep: false }
    }

    /// Reads an instance's public fields. What cannot travel, such as a function, is left out.
    pub fn public_fields(&mut self, cx: &mut Cx<'_>, id: InstanceId) -> Result<Tree, Raise> {
        let Some(data) = component::instance_table(cx, id)
            .and_then(|table| component::saved_variables(cx, table))
        else {
            return Ok(Tree::new());
        };
        component::note_saved_variables(cx, data, id);
        let Limits { json_file_size, group_memory, nesting, .. } = *cx.rt.config.limits;
        let limit = json_file_size.min(self.bytes_left);
        let for_others = std::mem::replace(&mut self.bytes_left, limit) - limit;
        self.is_too_deep = false;
        let tree = self.table(cx, data);
        self.bytes_left += for_others;
        match tree? {
            Ok(_) if self.is_too_deep => fail!("{}", too_deep(nesting)),
            Ok(tree) => Ok(tree.unwrap_or_default()),
            Err(Exhausted) if limit == json_file_size => {
                fail!("{}", exceeded(json_file_size, "bytes in one `_sv`", "max_json_file_size"))
            }
            Err(Exhausted) => fail!(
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

/// The limit on bytes to read has been reached.
struct Exhausted;

impl Reading {
    /// None for a table that contains itself: a cycle ends where it closes.
    fn table(
        &mut self,
        cx: &mut Cx<'_>,
        table: Table,
    ) -> Result<Result<Option<Tree>, Exhausted>, Raise> {
        match self.walker.enter(cx, table)? {
            Some(refusal) => {
                self.is_too_deep |= matches!(refusal, Refusal::TooDeep);
                Ok(Ok(None))
            }
            None => {
                let tree = self.entries(cx, table);
                self.walker.leave();
                Ok(tree?.map(Some))
            }
        }
    }

    fn entries(&mut self, cx: &mut Cx<'_>, table: Table) -> Result<Result<Tree, Exhausted>, Raise> {
        let (mut tree, mut entries) = (Tree::new(), cx.entries(table));
        while let Some((key, value)) = entries.next(cx) {
            let is_private = self.walker.depth() == 1 && is_private(cx, key);
            let weight = |value| 16 + cx.bytes(value).map_or(0, <[u8]>::len);
            let bytes = weight(key) + if is_private { 0 } else { weight(value) };
            let left = self.bytes_left.checked_sub(bytes);
            self.bytes_left = left.unwrap_or(0);
            if left.is_none() {
                return Ok(Err(Exhausted));
            }
            let key =
                self.scalar(cx, key).filter(|key| !is_private && !matches!(key, Scalar::Store(_)));
            let Some(key) = key else { continue };
            let data = match (self.scalar(cx, value), value) {
                (Some(scalar), _) => Data::Scalar(scalar),
                (None, Value::Table(inner)) => match self.table(cx, inner)? {
                    Ok(Some(tree)) => Data::Table(tree),
                    Ok(None) => continue,
                    Err(exhausted) => return Ok(Err(exhausted)),
                },
                _ => continue,
            };
            // Two keys can read as one, as equal points do. The same one must win in every run.
            if tree.get(&key).is_none_or(|other| *other < data) {
                tree.insert(key, data);
            }
        }
        Ok(Ok(tree))
    }

    fn scalar(&mut self, cx: &mut Cx<'_>, value: Value) -> Option<Scalar> {
        let float = |number: f64| Float(number.to_bits());
        Some(match Plain::of(cx, value) {
            Plain::Bool(flag) => Scalar::Bool(flag),
            Plain::Int(number) => Scalar::Int(number),
            Plain::Float(number) => Scalar::Float(float(number)),
            Plain::Bytes(bytes) => String::from_utf8(bytes.to_vec())
                .map_or_else(|bad| Scalar::Bytes(bad.into_bytes()), Scalar::Text),
            Plain::Entity(id) => Scalar::Entity(id),
            Plain::Point(at) => Scalar::Point(float(at.x), float(at.y)),
            // An instance's copy or `_sv` must go as a store too, or its private fields would go with it.
            Plain::Table(table) => {
                Scalar::Store(match cx.payload(cx.get(table, "__saved_variables"), &STORE) {
                    Some([id, _]) => id,
                    None if has_private_key(cx, table) => self.walker.holder_of(cx, table).0?,
                    None => component::holder_of(cx, table)?,
                })
            }
            Plain::Nil | Plain::Other => return None,
        })
    }
}
