//! The host's VMs, and what it keeps beside each.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::Runtime;
use crate::Name;
use crate::task::PhaseSpec;
use crate::vm::{Allowance, Cx, Effort, Handle, Vm};
use crate::world::Owner;

/// A VM with its files. It is one entity's own, or a group's.
pub(crate) struct Realm {
    /// Taken out while it runs.
    vm: Option<Vm>,
    pub group: Option<Name>,
    pub seed: u64,
    pub members: usize,
    /// In the order in which they began to load.
    pub files: Vec<LoadedFile>,
    indices: FxHashMap<Name, usize>,
    /// The files whose top levels are running, outermost first.
    pub loading: Vec<usize>,
    /// The files whose globals the others can read, in the order in which they became so.
    pub exported: Vec<usize>,
    finished: usize,
    /// A script has defined `update` since its entities were last looked at.
    pub gained_update: bool,
    pub memory: usize,
}

pub(crate) struct LoadedFile {
    pub path: Name,
    /// The name that it was first required by, which it gets as `...`.
    pub module: Option<Name>,
    pub owner: Owner,
    /// Its own globals.
    pub env: Handle,
    /// The table of its [`Root`](crate::script::Root)s.
    pub roots: Handle,
    /// What its objects held when it had run; none until then.
    pub origin: Option<Handle>,
    /// Its place among the files in the order in which they finished loading.
    pub finished: usize,
    pub phases: Vec<PhaseSpec>,
    /// The files that it has required, or tried to.
    pub requires: BTreeSet<Name>,
    /// Whether another file has required it, which makes its globals visible to the VM.
    pub required: bool,
}

#[derive(Default)]
pub(crate) struct Realms {
    realms: Slab<Realm>,
    groups: FxHashMap<Name, usize>,
    /// The realm that is running, or that ran last.
    pub current: usize,
    /// Own VMs that pending spawns will need.
    pub promised: usize,
    /// The Lua memory of all of them.
    pub memory: usize,
    pub effort: Effort,
    pub any_gained_update: bool,
}

impl LoadedFile {
    pub fn new(path: Name, module: Option<Name>, owner: Owner, env: Handle, roots: Handle) -> Self {
        let (phases, requires) = (Vec::new(), BTreeSet::new());
        Self {
            path,
            module,
            owner,
            env,
            roots,
            origin: None,
            finished: 0,
            phases,
            requires,
            required: false,
        }
    }

    pub fn is_forgotten(&self) -> bool {
        self.path.is_empty()
    }

    pub fn is_loading(&self) -> bool {
        self.origin.is_none() && !self.is_forgotten()
    }
}

impl Realm {
    pub fn unpin(&mut self) {
        self.members -= 1;
    }

    /// Adds a file that starts to load, and gives its index. The path of a reload's draft goes on
    /// naming the file that it is a draft of.
    pub fn begin_loading(&mut self, file: LoadedFile) -> usize {
        let index = self.files.len();
        self.indices.entry(file.path.clone()).or_insert(index);
        self.files.push(file);
        self.loading.push(index);
        index
    }

    pub fn finish_loading(&mut self, index: usize, origin: Handle) {
        self.finished += 1;
        (self.files[index].finished, self.files[index].origin) = (self.finished, Some(origin));
    }

    /// Frees a file's place. Other files keep their indices.
    pub fn forget(&mut self, index: usize) {
        let path = std::mem::replace(&mut self.files[index].path, "".into());
        if self.file_index(&path) == Some(index) {
            self.indices.remove(&path);
        }
        while self.files.last().is_some_and(LoadedFile::is_forgotten) {
            self.files.pop();
        }
    }

    pub fn note_dependency(&mut self, requirer: &str, required: &Name) {
        if let Some(index) = self.file_index(requirer) {
            self.files[index].requires.insert(required.clone());
        }
    }

    pub fn file_index(&self, path: &str) -> Option<usize> {
        self.indices.get(path).copied()
    }
}

impl Realms {
    pub fn len(&self) -> usize {
        self.realms.len()
    }

    pub fn group(&self, name: &str) -> Option<usize> {
        self.groups.get(name).copied()
    }

    pub fn current(&self) -> &Realm {
        &self.realms[self.current]
    }

    pub fn current_mut(&mut self) -> &mut Realm {
        &mut self.realms[self.current]
    }

    pub fn get(&self, realm: usize) -> Option<&Realm> {
        self.realms.get(realm)
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Realm)> {
        self.realms.iter()
    }

    pub fn insert(&mut self, vm: Vm, group: Option<Name>, seed: u64) -> usize {
        if let Some(name) = &group {
            self.groups.insert(name.clone(), self.realms.vacant_key());
        }
        self.realms.insert(Realm {
            vm: Some(vm),
            group,
            seed,
            members: 0,
            files: Vec::new(),
            indices: FxHashMap::default(),
            loading: Vec::new(),
            exported: Vec::new(),
            finished: 0,
            gained_update: false,
            memory: 0,
        })
    }

    /// Keeps an own VM alive while it waits for its entity to be loaded.
    pub fn pin(&mut self, realm: usize) {
        self.realms[realm].members += 1;
    }

    /// Notes that a script in the current realm has defined `update` while running.
    pub fn note_gained_update(&mut self) {
        self.current_mut().gained_update = true;
        self.any_gained_update = true;
    }

    pub fn forget_gained_updates(&mut self) {
        self.any_gained_update = false;
        self.realms.iter_mut().for_each(|(_, realm)| realm.gained_update = false);
    }
}

impl Runtime {
    /// Runs `body` inside a realm's VM. Code inside a VM never enters another.
    #[inline]
    pub fn enter<R>(&mut self, realm: usize, body: impl FnOnce(&mut Cx<'_>) -> R) -> R {
        let realms = &mut self.realms;
        let allowance = Allowance {
            tick: self.world.budget_period,
            effort: realms.effort,
            memory_free: self.config.limits.total_memory.saturating_sub(realms.memory),
        };
        realms.current = realm;
        let mut vm = realms.realms[realm].vm.take().expect("a VM is entered once at a time");
        let (result, usage) = vm.enter(self, allowance, |cx| {
            let result = body(cx);
            if !cx.rt.components.undestroyed.is_empty() {
                cx.finish_destroying();
            }
            result
        });

        let realms = &mut self.realms;
        let entered = &mut realms.realms[realm];
        entered.vm = Some(vm);
        realms.memory = realms.memory - entered.memory + usage.memory;
        entered.memory = usage.memory;
        realms.effort = usage.effort;
        // An entity's own VM ends with it.
        if entered.members == 0 && entered.group.is_none() && !entered.files.is_empty() {
            self.drop_realm(realm);
        }
        result
    }

    /// Renews everything that is limited for each tick: instructions, time, outputs and payload.
    pub fn renew_budgets(&mut self) {
        self.realms.effort = Effort::default();
        self.world.budget_period += 1;
    }

    pub fn drop_realm(&mut self, index: usize) {
        let Some(realm) = self.realms.realms.try_remove(index) else {
            return;
        };
        self.components
            .subscriptions
            .forget_realm(index, realm.files.iter().map(|file| file.owner));
        self.realms.memory -= realm.memory;
        if let Some(name) = &realm.group {
            self.realms.groups.remove(name);
        }
        for file in &realm.files {
            self.world.accounts.close(file.owner);
        }
    }
}
