//! Lists the globals that a compiled file uses.

use std::collections::{BTreeMap, BTreeSet};

use super::dump::{self, Function};
use super::{Op, globals};

/// A file's globals.
#[derive(Default)]
pub(crate) struct GlobalUsage {
    /// Each with the first line that reads it.
    pub read: BTreeMap<String, u32>,
    /// If the file `is_dynamic`, this has all of its strings.
    pub assigned: BTreeSet<String>,
    /// Whether it uses `_G` or `_ENV` as a value, and so may assign any name.
    pub is_dynamic: bool,
}

impl GlobalUsage {
    pub(in crate::vm) fn of(bytecode: &[u8]) -> Self {
        let (mut usage, mut strings) = (Self::default(), BTreeSet::new());
        if let Some(main) = dump::read(bytecode) {
            usage.add(&main, Some(0), &mut strings);
        }
        usage.is_dynamic |= usage.read.contains_key("_G");
        if usage.is_dynamic {
            usage.assigned.append(&mut strings);
        }
        usage
    }

    /// `env` is the function's upvalue that is the file's table, if it has that.
    fn add(&mut self, function: &Function<'_>, env: Option<u8>, strings: &mut BTreeSet<String>) {
        let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
        strings.extend(function.strings.iter().flatten().map(|name| text(name)));
        for (&instruction, &line) in function.code.iter().zip(&function.lines) {
            let Some(env) = env else { break };
            if let Some(name) = globals::name_read(function, env, instruction) {
                let first = self.read.entry(text(name)).or_insert(u32::MAX);
                *first = (line as u32).min(*first);
            }
            match instruction.op() {
                Op::SETTABUP if instruction.a() == env => {
                    self.assigned.extend(function.strings[usize::from(instruction.b())].map(text));
                }
                Op::GETUPVAL | Op::SETUPVAL => self.is_dynamic |= instruction.b() == env,
                _ => {}
            }
        }
        for child in &function.children {
            self.add(child, env.and_then(|env| globals::env_of(child, env)), strings);
        }
    }
}
