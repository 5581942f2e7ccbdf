//! Lets a file read the VM's globals directly, where its own table can only pass the question on.
//!
//! A name such as `math` is missing from the file's table, and is found through that table's
//! metatable. If the file never assigns the name, and never lets its table out, it always will be.

use rustc_hash::FxHashSet;

use super::dump::Function;
use super::{Instruction, Op};

/// The names that a file may read directly, among those that `is_provided`.
pub(super) fn direct_names<'a>(
    main: &Function<'a>,
    is_provided: &dyn Fn(&[u8]) -> bool,
) -> FxHashSet<&'a [u8]> {
    let mut uses = Uses::default();
    uses.add(main, 0);
    let Uses { mut read, assigned, lets_table_out } = uses;
    let is_private = !lets_table_out && !read.contains(&b"_G"[..]);
    read.retain(|name| is_private && !assigned.contains(name) && is_provided(name));
    read
}

/// Which of a function's upvalues is the file's table, if that is its parent's `parents`.
pub(super) fn env_of(function: &Function<'_>, parents: u8) -> Option<u8> {
    let is_env = |&[is_register, index, _]: &[u8; 3]| is_register == 0 && index == parents;
    function.upvalues.iter().position(is_env).map(|index| index as u8)
}

/// The global that an instruction reads, in a function whose upvalue `env` is the file's table.
pub(super) fn name_read<'a>(
    function: &Function<'a>,
    env: u8,
    instruction: Instruction,
) -> Option<&'a [u8]> {
    let is_read = instruction.op() == Op::GETTABUP && instruction.b() == env;
    is_read.then(|| function.strings[usize::from(instruction.c())])?
}

#[derive(Default)]
struct Uses<'a> {
    read: FxHashSet<&'a [u8]>,
    assigned: FxHashSet<&'a [u8]>,
    /// Whether it uses `_ENV` as a value.
    lets_table_out: bool,
}

impl<'a> Uses<'a> {
    fn add(&mut self, function: &Function<'a>, env: u8) {
        for &instruction in &function.code {
            self.read.extend(name_read(function, env, instruction));
            match instruction.op() {
                Op::SETTABUP if instruction.a() == env => {
                    self.assigned.extend(function.strings[usize::from(instruction.b())]);
                }
                Op::GETUPVAL | Op::SETUPVAL => self.lets_table_out |= instruction.b() == env,
                _ => {}
            }
        }
        for child in &function.children {
            env_of(child, env).into_iter().for_each(|env| self.add(child, env));
        }
    }
}
