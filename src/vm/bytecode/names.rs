//! Finds the name under which a file defines each of its functions.

use super::dump::Function;
use super::scopes::Scopes;
use super::{Instruction, Op};

/// The name of each function that `parent` holds. It is empty for one that has none.
pub(super) fn of_children<'a>(parent: &Function<'a>) -> Vec<&'a [u8]> {
    let mut names = vec![&[][..]; parent.children.len()];
    let scopes = Scopes::of(parent);
    for (pc, closure) in parent.code.iter().enumerate().filter(|(_, it)| it.op() == Op::CLOSURE) {
        let name =
            field(parent, pc).or_else(|| local(parent, pc)).or_else(|| label(parent, &scopes, pc));
        names[closure.bx()] = name.unwrap_or_default();
    }
    names
}

/// As in `function boss.attack()`.
fn field<'a>(parent: &Function<'a>, pc: usize) -> Option<&'a [u8]> {
    let next = parent.code.get(pc + 1)?;
    let stores_it =
        matches!(next.op(), Op::SETTABUP | Op::SETFIELD) && next.c() == parent.code[pc].a();
    stores_it.then(|| parent.strings[usize::from(next.b())])?
}

/// As in `local function attack()`.
fn local<'a>(parent: &Function<'a>, pc: usize) -> Option<&'a [u8]> {
    let started = parent.locals.partition_point(|&(_, start, _)| start <= pc + 1);
    parent.locals[..started].last().filter(|&&(_, start, _)| start == pc + 1)?.0
}

/// As in `phase("attack", function() end)`, with or without an argument between the two.
fn label<'a>(parent: &Function<'a>, scopes: &Scopes, pc: usize) -> Option<&'a [u8]> {
    /// Bounds the work on a file of thousands of functions.
    const MAX_DISTANCE: usize = 64;
    let earlier = || parent.code[..pc].iter().rev().take(MAX_DISTANCE);
    let text_in = |register| {
        let load = earlier().find(|it: &&Instruction| usize::from(it.a()) == register)?;
        (load.op() == Op::LOADK).then(|| parent.strings[load.bx()])?
    };
    (scopes.locals_at(pc)..usize::from(parent.code[pc].a())).rev().take(2).find_map(text_in)
}
