//! Tells a file's functions apart, so that a save can name one and hold no code.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::dump::Function;
use super::names;
use super::sites::Sites;

/// Lua refuses a line number near the top of its range.
const MARK_BITS: u32 = 30;

/// A file's functions, each before those inside it.
#[derive(Default)]
pub(crate) struct Outline {
    prototypes: Vec<Prototype>,
    by_mark: FxHashMap<u32, usize>,
    /// How many functions have each digest.
    twins: FxHashMap<u64, u64>,
}

/// One `function ... end` of a file.
pub(crate) struct Prototype {
    /// Of its code as Lua compiled it, and of the functions inside it. Lines play no part.
    pub digest: u64,
    /// A digest of the name under which it is defined.
    pub name: u32,
    /// Its index in the outline.
    pub place: usize,
    pub line: u32,
    /// The names of the locals that it captures.
    pub variables: Vec<String>,
    pub sites: Sites,
    /// What the compiled function has in place of its last line, which nothing else reads. It comes
    /// from the digest, so it outlasts a reload that leaves the function as it is.
    pub(in crate::vm) mark: u32,
    /// The function that it is in, and its index among that one's.
    pub parent: Option<(usize, usize)>,
}

impl Outline {
    /// Reads a file as Lua has compiled it, and marks each function.
    pub(super) fn of(main: &mut Function<'_>) -> Self {
        let mut outline = Self::default();
        outline.add(main, None);
        outline
    }

    /// Gives its place.
    fn add(&mut self, function: &mut Function<'_>, parent: Option<(usize, usize)>) -> usize {
        let place = self.begin(function, parent);
        let mut children = Vec::new();
        for (index, child) in function.children.iter_mut().enumerate() {
            children.push(self.add(child, Some((place, index))));
        }
        self.finish(function, place, &children);
        place
    }

    #[inline(never)]
    fn begin(&mut self, function: &Function<'_>, parent: Option<(usize, usize)>) -> usize {
        let names = function.upvalue_names.iter().map(|name| name.unwrap_or_default());
        self.prototypes.push(Prototype {
            digest: 0,
            name: 0,
            place: self.prototypes.len(),
            line: function.first_line as u32,
            variables: names.map(|name| String::from_utf8_lossy(name).into_owned()).collect(),
            sites: Sites::of(function),
            mark: 0,
            parent,
        });
        self.prototypes.len() - 1
    }

    #[inline(never)]
    fn finish(&mut self, function: &mut Function<'_>, place: usize, children: &[usize]) {
        for (&child, name) in children.iter().zip(names::of_children(function)) {
            self.prototypes[child].name = xxh3_64(name) as u32;
        }
        let digest = digest(function, children.iter().map(|&child| self.prototypes[child].digest));
        let twins = self.twins.entry(digest).or_default();
        let seed = xxh3_64([digest, *twins].map(u64::to_le_bytes).as_flattened());
        *twins += 1;
        let mut marks = (seed as u32 >> 1..).map(|mark| mark % (1 << MARK_BITS));
        let mark = marks.find(|mark| !self.by_mark.contains_key(mark)).unwrap_or(0);

        let prototype = &mut self.prototypes[place];
        (prototype.digest, prototype.mark) = (digest, mark);
        self.by_mark.insert(mark, place);
        function.last_line = mark as usize;
    }

    /// Notes where the calls have moved to, once the file has its checks.
    pub(super) fn follow(&mut self, main: &Function<'_>) {
        let (mut waiting, mut prototypes) = (vec![main], self.prototypes.iter_mut());
        while let Some((function, prototype)) = waiting.pop().zip(prototypes.next()) {
            prototype.sites.follow(function);
            waiting.extend(function.children.iter().rev());
        }
    }

    pub fn at(&self, place: usize) -> Option<&Prototype> {
        self.prototypes.get(place)
    }

    pub fn by_mark(&self, mark: u32) -> Option<&Prototype> {
        self.at(*self.by_mark.get(&mark)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Prototype> {
        self.prototypes.iter()
    }

    /// The way to a function from the file's top level: an index among the children at each depth.
    pub(in crate::vm) fn path_to(&self, prototype: &Prototype) -> Vec<usize> {
        let parents =
            std::iter::successors(prototype.parent, |&(parent, _)| self.at(parent)?.parent);
        let mut path = Vec::from_iter(parents.map(|(_, index)| index));
        path.reverse();
        path
    }
}

/// Saves hold this, so it must never change. It leaves out where the function's own captured locals
/// lie in its parent, which an edit to the parent moves.
fn digest(function: &Function<'_>, children: impl Iterator<Item = u64>) -> u64 {
    let mut hasher = Xxh3Default::new();
    hasher.update(&function.parameters);
    hasher.update(&(function.code.len() as u32).to_le_bytes());
    function.code.iter().for_each(|instruction| hasher.update(&instruction.0.to_le_bytes()));
    hasher.update(function.constants);
    for name in &function.upvalue_names {
        hasher.update(name.unwrap_or_default());
        hasher.update(b",");
    }
    for (child, digest) in function.children.iter().zip(children) {
        hasher.update(child.upvalues.as_flattened());
        hasher.update(&digest.to_le_bytes());
    }
    hasher.digest()
}
