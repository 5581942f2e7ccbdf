//! Which locals are in scope where, and a repair that depends on it.

use super::Op;
use super::dump::Function;

/// The instructions at which a function's locals start and end, each in order.
pub(super) struct Scopes([Vec<usize>; 2]);

impl Scopes {
    pub fn of(function: &Function<'_>) -> Self {
        let (starts, mut ends): (_, Vec<_>) =
            function.locals.iter().map(|&(_, start, end)| (start, end)).unzip();
        ends.sort_unstable();
        Self([starts, ends])
    }

    /// How many locals are in scope at an instruction. They have the lowest registers.
    pub fn locals_at(&self, pc: usize) -> usize {
        let [started, ended] = self.0.each_ref().map(|pcs| pcs.partition_point(|&at| at <= pc));
        started - ended
    }
}

/// Mends a fault of Lua 5.4's compiler, in a function and those inside it.
///
/// A `goto` may skip the declaration of a local to reach a label at the end of a block. Lua then closes
/// only the registers above that local, though the `goto` may have left a captured one in its place.
/// A closure could go on to overwrite whatever that register holds next. So each `CLOSE` that a jump
/// lands on is made to close every local that ends there.
pub(super) fn close_skipped_locals(function: &mut Function<'_>) {
    close_own(function);
    function.children.iter_mut().for_each(close_skipped_locals);
}

#[inline(never)]
fn close_own(function: &mut Function<'_>) {
    let (scopes, code) = (Scopes::of(function), &mut function.code);
    let mut is_target = vec![false; code.len()];
    let jumps = code.iter().enumerate().filter(|(_, it)| it.op() == Op::JMP);
    jumps.filter_map(|(pc, jump)| jump.target(pc)).for_each(|target| is_target[target] = true);
    // Several labels in a row have a `CLOSE` each.
    let mut next = code.len();
    for (pc, instruction) in code.iter_mut().enumerate().rev() {
        if instruction.op() != Op::CLOSE {
            next = pc;
        } else if is_target[pc] {
            let level = scopes.locals_at(next).min(instruction.a().into());
            *instruction = instruction.with_a(level as u8);
        }
    }
}
