//! Names a file's objects and variables by their paths.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Queue, Step};
use crate::Name;
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::sorted_keys;
use crate::vm::{Function, Raise, Stack, Table, Value, Variable};

/// A step from the object with this number. The file's roots are number 0.
pub(crate) type Place = (usize, Step);

/// A file's objects and variables, each with every place that held it when the file had just run.
///
/// The first place is its name. A local whose name is unique in its file is named by that alone, so
/// that the name survives edits to the functions that use it.
pub(crate) struct Names {
    objects: Queue,
    origin: Table,
    object_places: Vec<Vec<Place>>,
    object_at: FxHashMap<Place, usize>,
    cells: Vec<Cell>,
    cell_at: FxHashMap<Place, usize>,
    /// By the id of the variable.
    cell_numbers: FxHashMap<usize, usize>,
    /// The tables with keys that name nothing, whose objects have yet to be named.
    holders: VecDeque<usize>,
    /// The mods' patches of the file.
    patches: Vec<Name>,
}

/// A file-level local, which any number of functions may capture.
struct Cell {
    places: Vec<Place>,
    /// The first function that captures it, and as which of its variables.
    function: usize,
    index: usize,
}

impl Names {
    /// Names the file with this index. They last until the stack is cut back below this point.
    pub fn of_file(cx: &mut Cx<'_>, file: usize) -> Result<Self, Raise> {
        let mut names = Self::from_roots(cx, file)?;
        names.shorten_names_of_locals();
        Ok(names)
    }

    /// The same for a reload, with names too for what the file has only handed to other files. They
    /// are the numbers of the `holders`, and `contents` maps each of those to a copy.
    pub fn with_handed(
        cx: &mut Cx<'_>,
        file: usize,
        holders: &Queue,
        contents: Table,
    ) -> Result<Self, Raise> {
        let mut names = Self::from_roots(cx, file)?;
        let mut found = Vec::new();
        let handed = cx.new_table();
        for holder in 0..holders.len() {
            cx.scope(|cx| {
                let copy = cx.get(contents, holders.get(cx, holder)).table();
                let Some(own) = copy.map(|copy| names.own_objects(cx, copy, |_, _| true)) else {
                    return;
                };
                let mut counts = FxHashMap::<&str, usize>::default();
                for place in 1..=cx.len(own) {
                    cx.scope(|cx| {
                        let object = cx.get(own, place);
                        if names.number(cx, object).is_none() {
                            let count = counts.entry(object.type_name()).or_default();
                            *count += 1;
                            found.push(format!("{} {count} in {holder}", object.type_name()));
                            cx.set(handed, found.len(), object);
                        }
                    });
                }
            });
        }
        for (index, name) in found.into_iter().enumerate() {
            let place = (0, Step::Text(name.into_bytes().into()));
            cx.scope(|cx| names.note(cx, place, cx.get(handed, index + 1)));
        }
        names.visit_all(cx)?;
        names.shorten_names_of_locals();
        Ok(names)
    }

    fn from_roots(cx: &mut Cx<'_>, file: usize) -> Result<Self, Raise> {
        let file = &cx.rt.vm.files[file];
        let patches = file.layers()[1..].to_vec();
        let (roots, origin) =
            (&file.roots, file.origin.as_ref().ok_or("the file is still loading")?);
        cx.reserve(32)?;
        let roots = cx.load(roots);
        let mut names = Self {
            objects: Queue::new(cx),
            origin: cx.load_table(origin),
            object_places: vec![Vec::new()],
            object_at: FxHashMap::default(),
            cells: Vec::new(),
            cell_at: FxHashMap::default(),
            cell_numbers: FxHashMap::default(),
            holders: VecDeque::new(),
            patches,
        };
        names.objects.add(cx, roots);
        names.visit_all(cx)?;
        Ok(names)
    }

    /// Names all that the objects so far reach. A path of keys and locals is the steadier name, so
    /// objects are counted only once there is no such path left to follow.
    fn visit_all(&mut self, cx: &mut Cx<'_>) -> Result<(), Raise> {
        loop {
            while let Some(number) = self.objects.next() {
                cx.scope(|cx| match (self.object(cx, number), self.copy(cx, number)) {
                    (Value::Table(_), Value::Table(copy)) => self.visit_table(cx, number, copy),
                    (Value::Function(function), Value::Table(copy)) => {
                        self.visit_function(cx, number, function, copy);
                        Ok(())
                    }
                    _ => Ok(()),
                })?;
            }
            let Some(holder) = self.holders.pop_front() else {
                return Ok(());
            };
            cx.scope(|cx| self.visit_held(cx, holder));
        }
    }

    fn visit_function(&mut self, cx: &mut Cx<'_>, number: usize, function: Function, copy: Table) {
        // A patch's locals are named after its file, so that none is taken for the script's of that name.
        let source = (!self.patches.is_empty()).then(|| cx.source_of(function)).flatten();
        let patch = source.filter(|source| self.patches.iter().any(|it| **it == *source.file));
        for variable in cx.variables(function) {
            let name = match &patch {
                Some(patch) => format!("{} of {}", cx.variable_name(variable), patch.file).into(),
                None => cx.variable_name(variable).into(),
            };
            let place = (number, Step::Variable(name));
            let cell = *self.cell_numbers.entry(cx.variable_id(variable)).or_insert_with(|| {
                self.cells.push(Cell {
                    places: Vec::new(),
                    function: number,
                    index: variable.index(),
                });
                self.cells.len() - 1
            });
            self.cells[cell].places.push(place.clone());
            self.cell_at.insert(place.clone(), cell);
            cx.scope(|cx| self.note(cx, place, cx.get(copy, variable.index())));
        }
    }

    fn visit_held(&mut self, cx: &mut Cx<'_>, holder: usize) {
        let Value::Table(copy) = self.copy(cx, holder) else {
            return;
        };
        let held = self.own_objects(cx, copy, |stack, key| Step::of_key(stack, key).is_none());
        for place in 0..cx.len(held) {
            cx.scope(|cx| {
                self.note(cx, (holder, Step::Held(place as u64)), cx.get(held, place + 1))
            });
        }
    }

    /// A list of this file's objects among the keys that `wanted` picks and their values, oldest first.
    fn own_objects(
        &self,
        cx: &mut Cx<'_>,
        table: Table,
        wanted: impl Fn(&Stack<'_>, Value) -> bool,
    ) -> Table {
        let (list, mut found) = (cx.new_table(), Queue::new(cx));
        let mut entries = cx.entries(table);
        while let Some((key, value)) = entries.next(cx) {
            for object in [key, value].into_iter().filter(|_| wanted(cx, key)) {
                if self.is_own(cx, object) {
                    found.add(cx, object);
                }
            }
        }
        let order = found.oldest_first(cx);
        order.into_iter().for_each(|number| cx.scope(|cx| cx.append(list, found.get(cx, number))));
        list
    }

    fn is_own(&self, stack: &Stack<'_>, value: Value) -> bool {
        super::is_object(stack, value) && !stack.get(self.origin, value).is_nil()
    }

    fn visit_table(&mut self, cx: &mut Cx<'_>, number: usize, copy: Table) -> Result<(), Raise> {
        let keys = sorted_keys(cx, copy)?;
        for place in 1..=cx.len(keys) {
            cx.scope(|cx| {
                let key = cx.get(keys, place);
                match Step::of_key(cx, key) {
                    Some(step) => self.note(cx, (number, step), cx.get(copy, key)),
                    None if self.holders.back() != Some(&number) => self.holders.push_back(number),
                    None => {}
                }
            });
        }
        self.note(cx, (number, Step::Metatable), cx.get(self.origin, copy));
        Ok(())
    }

    /// Notes that `place` held `value`, if that is one of this file's own objects.
    fn note(&mut self, stack: &Stack<'_>, place: Place, value: Value) {
        if self.is_own(stack, value) {
            let number = self.objects.add(stack, value);
            self.object_places.resize(self.objects.len(), Vec::new());
            self.object_places[number].push(place.clone());
            self.object_at.insert(place, number);
        }
    }

    fn shorten_names_of_locals(&mut self) {
        let mut namesakes = FxHashMap::<Step, usize>::default();
        for cell in &self.cells {
            *namesakes.entry(cell.places[0].1.clone()).or_default() += 1;
        }
        for (number, cell) in self.cells.iter_mut().enumerate() {
            let (long, short) = (cell.places[0].clone(), (0, cell.places[0].1.clone()));
            if self.cell_at.contains_key(&short) {
                continue;
            }
            let is_unique = namesakes[&short.1] == 1;
            self.cell_at.insert(short.clone(), number);
            cell.places.insert(if is_unique { 0 } else { cell.places.len() }, short.clone());
            if let Some(&object) = self.object_at.get(&long) {
                let places = &mut self.object_places[object];
                let is_its_name = is_unique && places.first() == Some(&long);
                places.insert(if is_its_name { 0 } else { places.len() }, short.clone());
                self.object_at.insert(short, object);
            }
        }
    }

    /// How many objects there are. Each comes after the object that its name starts from.
    pub fn len(&self) -> usize {
        self.objects.len()
    }

    pub fn object(&self, stack: &Stack<'_>, number: usize) -> Value {
        self.objects.get(stack, number)
    }

    pub fn number(&self, stack: &Stack<'_>, value: Value) -> Option<usize> {
        self.objects.number(stack, value)
    }

    /// What the object held at first.
    pub fn copy(&self, stack: &Stack<'_>, number: usize) -> Value {
        stack.get(self.origin, self.object(stack, number))
    }

    /// The metatable that a table had at first.
    pub fn first_metatable(&self, stack: &Stack<'_>, number: usize) -> Value {
        stack.get(self.origin, self.copy(stack, number))
    }

    pub fn places(&self, number: usize) -> &[Place] {
        &self.object_places[number]
    }

    pub fn object_at(&self, place: &Place) -> Option<usize> {
        self.object_at.get(place).copied()
    }

    /// The id of each cell's variable, and the cell's number.
    pub fn cell_ids(&self) -> impl Iterator<Item = (usize, usize)> {
        self.cell_numbers.iter().map(|(&id, &cell)| (id, cell))
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    pub fn cell_places(&self, cell: usize) -> &[Place] {
        &self.cells[cell].places
    }

    pub fn cell_at(&self, place: &Place) -> Option<usize> {
        self.cell_at.get(place).copied()
    }

    pub fn cell(&self, stack: &Stack<'_>, cell: usize) -> Option<Variable> {
        let Cell { function, index, .. } = self.cells[cell];
        stack.variables(self.object(stack, function).function()?).nth(index - 1)
    }

    pub fn first_value(&self, stack: &Stack<'_>, cell: usize) -> Value {
        let (function, index) = self.cell_origin(cell);
        self.copy(stack, function).table().map_or(Value::Nil, |copy| stack.get(copy, index))
    }

    /// The number of the function whose copy has the local's first value, and its index there.
    pub fn cell_origin(&self, cell: usize) -> (usize, usize) {
        (self.cells[cell].function, self.cells[cell].index)
    }

    /// A place as people read it, such as `(local config).speed`.
    pub fn path(&self, place: &Place) -> String {
        let parent =
            |(number, _): &&Place| self.object_places[*number].first().filter(|_| *number != 0);
        let steps: Vec<_> = std::iter::successors(Some(place), parent).take(16).collect();
        let path: String = steps.iter().rev().map(|(_, step)| step.to_string()).collect();
        path.strip_prefix(".globals.").unwrap_or(path.trim_start_matches('.')).to_owned()
    }
}
