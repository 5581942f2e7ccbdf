//! Closures in saves. A save names a closure's code by its place in its file's outline, and holds none of it.

use rustc_hash::FxHashMap;

use super::{format, matching};
use crate::Name;
use crate::content::assets::clean_path;
use crate::scripting::loader;
use crate::scripting::runtime::{Cx, Runtime};
use crate::vm::{Chunk, Function, Prototype, Raise, Stack, Table, Value, Variable};

/// The functions that a save names, as it is written.
#[derive(Default)]
pub(super) struct FunctionPool {
    pub saved: Vec<format::Function>,
    pub outlines: Vec<format::Outline>,
    /// One for each outline.
    chunks: Vec<Chunk>,
    by_file: FxHashMap<Name, usize>,
    by_place: FxHashMap<(usize, usize), usize>,
    /// No code is loaded during a save, so no id is used twice.
    by_code: FxHashMap<usize, Result<usize, String>>,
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
        let outline = *self.by_file.entry(file.clone()).or_insert_with(|| {
            self.outlines
                .push(format::Outline { file: file.to_string(), functions: outline_of(chunk) });
            self.chunks.push(chunk.clone());
            self.chunks.len() - 1
        });
        let Prototype { place, line, ref variables, .. } = *prototype;
        Some(Ok(*self.by_place.entry((outline, place)).or_insert_with(|| {
            self.saved.push(format::Function {
                outline,
                place,
                line,
                variables: variables.clone(),
            });
            self.saved.len() - 1
        })))
    }

    /// The file of a function that has been added, with its digest.
    pub fn file(&self, index: usize) -> (&str, u64) {
        let outline = self.saved[index].outline;
        (&self.outlines[outline].file, self.chunks[outline].digest())
    }

    /// Which of its calls a function that has been added has at `pc`, if any.
    pub fn call_at(&self, index: usize, pc: usize) -> Option<usize> {
        let format::Function { outline, place, .. } = self.saved[index];
        self.chunks[outline].outline().at(place)?.sites.ordinal(pc)
    }
}

fn outline_of(chunk: &Chunk) -> Vec<format::Outlined> {
    let outlined = |&Prototype { parent, name, digest, .. }: &_| format::Outlined {
        parent: parent.map_or(0, |(place, _)| place),
        name,
        digest,
    };
    chunk.outline().iter().map(outlined).collect()
}

const NO_SUCH_FUNCTION: &str = "the save has no such function";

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
    pub fn find(
        rt: &mut Runtime,
        outlines: &[format::Outline],
        saved: &[format::Function],
    ) -> Self {
        let compare = |saved: &format::Outline| {
            let file = clean_path(&saved.file).ok()?;
            let chunk = loader::compiled(rt, &file).ok()?;
            Some((matching::successors(&saved.functions, &outline_of(&chunk)), file, chunk))
        };
        let files = Vec::from_iter(outlines.iter().map(compare));
        let find = |saved: &format::Function| {
            let (path, line) =
                (&outlines.get(saved.outline).ok_or(NO_SUCH_FUNCTION)?.file, saved.line);
            let missing =
                || format!("{path} no longer has the function that was on its line {line}");
            let (places, file, chunk) = files[saved.outline].as_ref().ok_or_else(missing)?;
            let prototype = places.get(saved.place).and_then(|&place| chunk.outline().at(place?));
            let prototype = prototype.ok_or_else(|| {
                missing()
                    + ", or it has changed and cannot be told from those added or removed beside it"
            })?;
            let variable = |name: &String| match saved
                .variables
                .iter()
                .position(|known| known == name)
            {
                None if name != "_ENV" => Err(format!(
                    "the function at {path}:{} now captures the local {name:?}, and did not when it was saved",
                    prototype.line
                )),
                index => Ok(index),
            };
            let variables = prototype.variables.iter().map(variable).collect::<Result<_, _>>()?;
            Ok(Found {
                place: prototype.place,
                file: file.clone(),
                chunk: chunk.clone(),
                variables,
            })
        };
        Self(saved.iter().map(find).collect())
    }

    fn get(&self, index: usize) -> Result<&Found, &str> {
        self.0.get(index).ok_or(NO_SUCH_FUNCTION)?.as_ref().map_err(String::as_str)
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
                    let file = cx.rt.vm.files.index_of_layer(&found.file);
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
