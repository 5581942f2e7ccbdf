//! What a VM holds before any script has run in it. An exact save names those objects by their paths
//! from the globals, and holds only what has changed in them.

use rustc_hash::FxHashMap;

use super::{Place, Queue, Step, same};
use crate::scripting::stdlib::sorted_keys;
use crate::vm::{Raise, Stack, Thread, Value};

#[derive(PartialEq)]
pub(crate) struct Pristine {
    /// The first is the table of globals.
    objects: Vec<Builtin>,
    numbers: FxHashMap<Identity, usize>,
    last_serial: u64,
}

#[derive(PartialEq)]
struct Builtin {
    /// Where it was first found.
    place: Option<Place>,
    contents: Vec<(Step, Held)>,
    /// Whether it is a table with keys that no step can name.
    has_unnamed_keys: bool,
    is_coroutine: bool,
}

/// What tells an object from any other, without keeping it alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Serial(u64),
    /// For what Lua does not allocate, such as a C function.
    Address(usize),
}

#[derive(PartialEq)]
pub(crate) enum Held {
    Nil,
    Bool(bool),
    Int(i64),
    /// The bits of a float.
    Float(u64),
    Text(Box<[u8]>),
    Object(usize),
}

fn identity(stack: &Stack<'_>, object: Value) -> Identity {
    stack.serial(object).map_or_else(|| Identity::Address(stack.address(object)), Identity::Serial)
}

impl Pristine {
    pub fn of(stack: &mut Stack<'_>) -> Result<Self, Raise> {
        let mut pristine = Self {
            objects: Vec::new(),
            numbers: FxHashMap::default(),
            last_serial: stack.next_serial(),
        };
        let mut queue = Queue::new(stack);
        pristine.hold(stack, &mut queue, stack.globals().into(), None);
        let mark = stack.mark();
        while let Some(number) = queue.next() {
            let object = queue.get(stack, number);
            let (steps, inner) = (steps_from(stack, object)?, stack.mark());
            pristine.objects[number].has_unnamed_keys = steps.contains(&None);
            for step in steps.into_iter().flatten() {
                let (value, place) = (step.follow(stack, object), (number, step.clone()));
                let held = pristine.hold(stack, &mut queue, value, Some(place));
                pristine.objects[number].contents.push((step, held));
                stack.cut(inner);
            }
            stack.cut(mark);
        }
        Ok(pristine)
    }

    fn hold(
        &mut self,
        stack: &Stack<'_>,
        queue: &mut Queue,
        value: Value,
        place: Option<Place>,
    ) -> Held {
        match value {
            Value::Nil => Held::Nil,
            Value::Bool(flag) => Held::Bool(flag),
            Value::Int(number) => Held::Int(number),
            Value::Float(number) => Held::Float(number.to_bits()),
            Value::Str(_) => Held::Text(stack.bytes(value).unwrap_or_default().into()),
            _ => Held::Object(*self.numbers.entry(identity(stack, value)).or_insert_with(|| {
                let is_coroutine = coroutine_in(stack, value).is_some();
                self.objects.push(Builtin {
                    place,
                    contents: Vec::new(),
                    has_unnamed_keys: false,
                    is_coroutine,
                });
                queue.add(stack, value)
            })),
        }
    }

    /// Whether an object with this serial number is old enough to be one of these.
    pub fn may_have(&self, serial: Option<u64>) -> bool {
        serial <= Some(self.last_serial)
    }

    /// The number of one of these objects.
    pub fn number(&self, stack: &Stack<'_>, object: Value) -> Option<usize> {
        self.numbers.get(&identity(stack, object)).copied()
    }

    /// The steps from the globals to an object.
    pub fn path(&self, number: usize) -> Vec<&Step> {
        let place = |number: usize| self.objects[number].place.as_ref();
        let places = std::iter::successors(place(number), |(parent, _)| place(*parent));
        let mut path = Vec::from_iter(places.map(|(_, step)| step));
        path.reverse();
        path
    }

    /// What an object held at first. A table's metatable comes last.
    pub fn contents(&self, number: usize) -> &[(Step, Held)] {
        &self.objects[number].contents
    }

    pub fn had_unnamed_keys(&self, number: usize) -> bool {
        self.objects[number].has_unnamed_keys
    }

    /// Whether it is a table, a coroutine or a function with variables.
    pub fn can_change(&self, held: &Held) -> bool {
        let &Held::Object(number) = held else { return false };
        self.objects[number].is_coroutine || !self.contents(number).is_empty()
    }

    /// Whether `value` is what was `held`.
    pub fn matches(&self, stack: &Stack<'_>, held: &Held, value: Value) -> bool {
        match (held, value) {
            (Held::Nil, _) => value.is_nil(),
            (&Held::Bool(flag), _) => same(stack, Value::Bool(flag), value),
            (&Held::Int(number), _) => same(stack, Value::Int(number), value),
            (&Held::Float(bits), _) => same(stack, Value::Float(f64::from_bits(bits)), value),
            (Held::Text(text), _) => stack.bytes(value) == Some(text),
            (&Held::Object(number), _) => self.number(stack, value) == Some(number),
        }
    }
}

/// The coroutine that a value is, or that it wraps.
pub(crate) fn coroutine_in(stack: &Stack<'_>, value: Value) -> Option<Thread> {
    let captures = value.function().and_then(|function| stack.native_parts(function));
    let mut values =
        std::iter::once(value).chain(captures.and_then(|(_, mut captures)| captures.next()));
    values.find_map(|value| if let Value::Thread(thread) = value { Some(thread) } else { None })
}

/// Has None for a key that is no step.
fn steps_from(stack: &mut Stack<'_>, object: Value) -> Result<Vec<Option<Step>>, Raise> {
    let mut steps = Vec::new();
    match object {
        Value::Table(table) => {
            let (keys, mark) = (sorted_keys(stack, table)?, stack.mark());
            for place in 1..=stack.len(keys) {
                steps.push(Step::of_key(stack, stack.get(keys, place)));
                stack.cut(mark);
            }
            steps.push(Some(Step::Metatable));
        }
        Value::Function(function) => steps.extend(
            stack
                .variables(function)
                .map(|variable| Some(Step::Variable(stack.variable_name(variable).into()))),
        ),
        _ => {}
    }
    Ok(steps)
}
