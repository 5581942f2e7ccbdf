//! The public `_sv`s, as a replica has them and as the server knows that it does.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::data::{self, Data, Scalar, Tree};
use super::wire::{Home, StoreChange};
use crate::scripting::component::InstanceId;
use crate::types::limits::NESTING_CEILING;

#[derive(Default)]
pub(super) struct Stores {
    pub all: BTreeMap<InstanceId, Store>,
    by_home: BTreeMap<Home, InstanceId>,
    /// What each store that refers to others refers to.
    pub references: BTreeMap<InstanceId, Vec<InstanceId>>,
    nested: BTreeSet<InstanceId>,
}

pub(super) struct Store {
    pub home: Home,
    pub tree: Tree,
}

impl Stores {
    pub fn apply(&mut self, change: &StoreChange) {
        let (id, ops) = match change {
            StoreChange::Patch(id, ops) => (id, ops),
            StoreChange::Add(id, home, ops) => {
                self.remove(*id);
                self.all.insert(*id, Store { home: home.clone(), tree: Tree::new() });
                match home {
                    Home::Nested => _ = self.nested.insert(*id),
                    _ => _ = self.by_home.insert(home.clone(), *id),
                }
                (id, ops)
            }
            StoreChange::Remove(id) => return self.remove(*id),
        };
        if let Some(store) = self.all.get_mut(id) {
            data::patch(&mut store.tree, ops);
            let mut found = Vec::new();
            data::references(&store.tree, &mut found);
            self.references.remove(id);
            self.references.extend((!found.is_empty()).then_some((*id, found)));
        }
    }

    fn remove(&mut self, id: InstanceId) {
        if let Some(store) =
            self.all.remove(&id).filter(|store| self.by_home.get(&store.home) == Some(&id))
        {
            self.by_home.remove(&store.home);
        }
        self.references.remove(&id);
        self.nested.remove(&id);
    }

    /// The controllers that no component or service reaches any more through public fields.
    pub fn orphans(&self) -> Vec<InstanceId> {
        let mut orphans = self.nested.clone();
        let mut reached: Vec<_> =
            self.references.keys().filter(|id| !orphans.contains(id)).collect();
        while let Some(id) = reached.pop() {
            let held = self.references.get(id).into_iter().flatten();
            reached.extend(held.filter(|id| orphans.remove(id)));
        }
        orphans.into_iter().collect()
    }

    /// `changed`, with every store that holds one of them at any remove.
    pub fn with_holders(&self, mut changed: BTreeSet<InstanceId>) -> BTreeSet<InstanceId> {
        if changed.is_empty() {
            return changed;
        }
        let mut holders = BTreeMap::<InstanceId, Vec<InstanceId>>::new();
        for (&holder, held) in &self.references {
            held.iter().for_each(|&id| holders.entry(id).or_default().push(holder));
        }
        let mut reached: Vec<_> = changed.iter().copied().collect();
        while let Some(id) = reached.pop() {
            let holders = holders.get(&id).into_iter().flatten();
            reached.extend(holders.filter(|&&holder| changed.insert(holder)));
        }
        changed
    }

    /// A store's fields as JSON. A store within it shows once, and as null after that.
    pub fn json(&self, home: &Home) -> Option<Value> {
        let id = *self.by_home.get(home)?;
        Some(self.scalar_json(&Scalar::Store(id), &mut BTreeSet::new(), 0))
    }

    fn scalar_json(&self, scalar: &Scalar, seen: &mut BTreeSet<InstanceId>, depth: usize) -> Value {
        match scalar {
            Scalar::Bool(flag) => json!(flag),
            Scalar::Int(number) => json!(number),
            Scalar::Float(number) => json!(number.get()),
            Scalar::Text(text) => json!(text),
            Scalar::Bytes(bytes) => json!(String::from_utf8_lossy(bytes)),
            Scalar::Entity(id) => json!(id),
            Scalar::Point(x, y) => json!({ "x": x.get(), "y": y.get() }),
            Scalar::Store(id) => match self.all.get(id).filter(|_| seen.insert(*id)) {
                Some(store) => self.tree_json(&store.tree, seen, depth),
                None => Value::Null,
            },
        }
    }

    fn tree_json(&self, tree: &Tree, seen: &mut BTreeSet<InstanceId>, depth: usize) -> Value {
        let mut json = |data: &Data| match data {
            _ if depth >= NESTING_CEILING => Value::Null,
            Data::Scalar(scalar) => self.scalar_json(scalar, seen, depth + 1),
            Data::Table(inner) => self.tree_json(inner, seen, depth + 1),
        };
        if !tree.is_empty() && tree.keys().zip(1..).all(|(key, index)| *key == Scalar::Int(index)) {
            return tree.values().map(json).collect();
        }
        let name = |key| match self.scalar_json(key, &mut BTreeSet::new(), NESTING_CEILING) {
            Value::String(text) => text,
            other => other.to_string(),
        };
        tree.iter().map(|(key, data)| (name(key), json(data))).collect::<Map<_, _>>().into()
    }
}
