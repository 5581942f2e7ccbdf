//! Names for the host's functions, by which a save holds one that a script has kept.
//!
//! Saves hold these names, so none may change. What a new VM has among its globals is named by its path.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{bullets, globals};
use crate::scripting::bind::{Declaration, handle, point};
use crate::scripting::{component, stdlib, task};
use crate::vm::Native;

pub(crate) struct NamedNative {
    pub name: String,
    pub native: Native,
    /// How many values each of its closures carries.
    pub captures: usize,
}

/// The functions that no declaration lists, each with a name and the number of its captures.
pub(crate) type Undeclared = &'static [(&'static str, Native, usize)];

struct Natives {
    all: Vec<NamedNative>,
    by_address: FxHashMap<usize, usize>,
    by_name: FxHashMap<String, usize>,
}

static NATIVES: LazyLock<Natives> = LazyLock::new(|| {
    let mut all = Vec::new();
    let mut add = |name, native, captures| all.push(NamedNative { name, native, captures });
    for declared in globals::topics().flat_map(|(_, functions)| functions) {
        add(declared.name.to_owned(), declared.native, 0);
        add(format!("game.{}", declared.name), declared.on_game, 0);
    }
    for declared in globals::game_methods(true).into_iter().flat_map(|(_, methods)| methods) {
        add(format!("game.{}", declared.name), declared.on_game, 0);
    }
    let others: [(&str, &[Declaration]); 4] = [
        ("game.bullets", bullets::FUNCTIONS),
        ("EntityHandle", handle::ENTITY_METHODS),
        ("Task", task::TASK_METHODS),
        ("Vec2", point::METHODS),
    ];
    let lists = globals::libraries(true).into_iter().chain(component::CLASSES.iter().copied());
    for (holder, functions) in lists.chain(others) {
        functions.iter().for_each(|it| add(format!("{holder}.{}", it.name), it.native, 0));
    }
    for &(name, native, captures) in [component::UNDECLARED, stdlib::UNDECLARED].concat().iter() {
        add(name.to_owned(), native, captures);
    }
    for (name, native) in Native::stock_iterators() {
        add(name.to_owned(), native, 0);
    }
    // Two functions with the same code may share an address. Either name will then do.
    let by_address =
        all.iter().enumerate().rev().map(|(at, it)| (it.native.address(), at)).collect();
    let by_name = all.iter().enumerate().map(|(at, it)| (it.name.clone(), at)).collect();
    Natives { all, by_address, by_name }
});

pub(crate) fn at_address(address: usize) -> Option<&'static NamedNative> {
    NATIVES.by_address.get(&address).map(|&index| &NATIVES.all[index])
}

pub(crate) fn named(name: &str) -> Option<&'static NamedNative> {
    NATIVES.by_name.get(name).map(|&index| &NATIVES.all[index])
}
