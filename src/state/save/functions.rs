//! Closures in saves. A save names a closure's code by its file and its digest, and holds none of it.

use rustc_hash::FxHashMap;

use super::format;
use crate::Name;
use crate::content::assets::clean_path;
use crate::scripting::loader;
use crate::scripting::runtime::{Cx, Runtime};
use crate::vm::{Chunk, Function, Prototype, Raise, Stack, Table, Value, Variable};

/// The functions that a save names, as it is written.
#[derive(Default)]
pub(super) struct FunctionPool {
    pub saved: Vec<format::Function>,
    chunks: Vec<Chunk>,
    by_place: FxHashMap<(Name, usize), usize>,
    /// No code is loaded during a save, so no id is used twice.
    by_code: FxHashMap<usize, Result<usize, String>>,
    shapes: FxHashMap<Name, u64>,
}

impl FunctionPool {
    /// The index of a Lua function's code, or else what the function is, in a phrase. None for any other value.
    pub fn add(&mut self, cx: &Cx<'_>, value: Value) -> Option<Result<usize, String>> {
        let id = cx.code_id(value.function()?)?;
        if !self.by_code.contains_key(&id) {
            let found = self.find(cx, value.function()?)?;
            self.by_code.insert(id, found);
        }
        self.by_code.get(&id).cloned()
    }

    fn find(&mut self, cx: &Cx<'_>, function: Function) -> Option<Result<usize, String>> {
        let source = cx.source_of(function)?;
        let Some((file, chunk)) = cx.rt.chunks.get_key_value(source.file.as_str()) else {
            return Some(Err("a function from Lua that `on_new_vm` has added".into()));
        };
        let Some(prototype) = chunk.outline().by_mark(source.mark) else {
            return Some(Err(format!(
                "a function that was at {file}:{} before a reload changed it",
                source.line
            )));
        };
        Some(Ok(*self.by_place.entry((file.clone(), prototype.place)).or_insert_with(|| {
            self.saved.push(format::Function {
                file: file.to_string(),
                digest: prototype.digest,
                twin: prototype.twin,
                shape: *self.shapes.entry(file.clone()).or_insert_with(|| chunk.outline().shape()),
                place: prototype.place,
                line: prototype.line,
                variables: prototype.variables.clone(),
            });
            self.chunks.push(chunk.clone());
            self.saved.len() - 1
        })))
    }

    /// The file of a function that has been added, with its digest.
    pub fn file(&self, index: usize) -> (&str, u64) {
        (&self.saved[index].file, self.chunks[index].digest())
    }

    /// Which of its calls a function that has been added has at `pc`, if any.
    pub fn call_at(&self, index: usize, pc: usize) -> Option<usize> {
        self.chunks[index].outline().at(self.saved[index].place)?.sites.ordinal(pc)
    }
}

/// The functions that a save names, as the files have them now.
pub(super) struct Functions(Vec<Result<Found, String>>);

struct Found {
    file: Name,
    chunk: Chunk,
    place: usize,
    /// For each of its variables, the index of the saved one with its name. Only `_ENV` may have none.
    variables: Vec<Option<usize>>,
}

impl Functions {
    pub fn find(rt: &mut Runtime, saved: &[format::Function]) -> Self {
        let mut shapes = FxHashMap::default();
        let mut find = |saved: &format::Function| {
            let file = clean_path(&saved.file).ok()?;
            let chunk = loader::compiled(rt, &file).ok()?;
            let outline = chunk.outline();
            // One whose code has changed is known by its place, as long as no function has come or gone.
            let prototype = outline.by_digest(saved.digest, saved.twin).or_else(|| {
                let shape = *shapes.entry(file.clone()).or_insert_with(|| outline.shape());
                outline.at(saved.place).filter(|_| shape == saved.shape)
            })?;
            let variable =
                |name: &String| match saved.variables.iter().position(|known| known == name) {
                    None if name != "_ENV" => None,
                    index => Some(index),
                };
            let variables = prototype.variables.iter().map(variable).collect::<Option<_>>()?;
            Some(Found { place: prototype.place, file, chunk: chunk.clone(), variables })
        };
        let missing = |format::Function { file, line, .. }: &_| {
            format!("{file} no longer has the function that was on its line {line}")
        };
        Self(saved.iter().map(|saved| find(saved).ok_or_else(|| missing(saved))).collect())
    }

    fn get(&self, index: usize) -> Result<&Found, &str> {
        self.0.get(index).ok_or("the save has no such function")?.as_ref().map_err(String::as_str)
    }

    pub fn prototype(&self, index: usize) -> Option<&Prototype> {
        self.get(index).ok().and_then(|found| found.chunk.outline().at(found.place))
    }
}

/// Makes one VM's closures. It lasts until the stack is cut back below the point where it was made.
pub(super) struct ClosureMaker<'a> {
    functions: &'a Functions,
    /// Each file's top level by its path. These never run.
    top_levels: Table,
    /// For each cell: the first function that has captured it, and as which of its variables.
    holders: Table,
    indices: FxHashMap<usize, usize>,
}

impl<'a> ClosureMaker<'a> {
    pub fn new(stack: &Stack<'_>, functions: &'a Functions) -> Self {
        let (top_levels, holders) = (stack.new_table(), stack.new_table());
        Self { functions, top_levels, holders, indices: FxHashMap::default() }
    }

    /// A closure whose variables have yet to be bound, or else why there can be none.
    pub fn make(
        &self,
        stack: &Stack<'_>,
        index: usize,
    ) -> Result<Result<Function, &'a str>, Raise> {
        let (found, prototype) = match (self.functions.get(index), self.functions.prototype(index))
        {
            (Ok(found), Some(prototype)) => (found, prototype),
            (found, _) => return Ok(Err(found.err().unwrap_or_default())),
        };
        let top_level = match stack.get(self.top_levels, &found.file) {
            Value::Function(top_level) => top_level,
            _ => stack.instantiate(&found.chunk, self.top_levels)?,
        };
        stack.set(self.top_levels, &found.file, top_level);
        stack.new_function(&found.chunk, top_level, prototype).map(Ok)
    }

    /// Makes a function's variable the cell that later closures capture.
    pub fn set_holder(
        &mut self,
        stack: &Stack<'_>,
        cell: usize,
        function: Function,
        variable: Variable,
    ) {
        stack.set(self.holders, cell, function);
        self.indices.insert(cell, variable.index() - 1);
    }

    /// Has a closure capture its saved cells. `fill` gets each that no function has captured before.
    pub fn bind(
        &mut self,
        cx: &mut Cx<'_>,
        (function, index): (Function, usize),
        cells: &[usize],
        mut fill: impl FnMut(&Stack<'_>, usize, Variable),
    ) {
        let Ok(found) = self.functions.get(index) else { return };
        for (variable, saved) in cx.variables(function).zip(&found.variables) {
            cx.scope(|cx| {
                let Some(&cell) = saved.and_then(|saved| cells.get(saved)) else {
                    let file = cx.rt.vm.files.index_of(&found.file);
                    return cx
                        .set_variable(variable, file.map(|file| loader::globals_of(cx, file)));
                };
                let holder = cx.get(self.holders, cell).function().zip(self.indices.get(&cell));
                match holder.and_then(|(holder, &index)| cx.variables(holder).nth(index)) {
                    Some(held) => cx.share_variable(variable, held),
                    None => {
                        fill(cx, cell, variable);
                        self.set_holder(cx, cell, function, variable);
                    }
                }
            });
        }
    }
}
