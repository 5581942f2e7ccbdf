//! Makes compiled Lua count its own instructions, and tells saves what they need to know of it.
//!
//! A count hook makes Lua call out before every instruction. So each function gets checks instead,
//! which take what has run since the last one from the VM's *fuel*, and call `refill` when that is
//! used up. Both are upvalues, after the function's own and one for the VM's globals.
//!
//! Lua does not verify bytecode, so memory safety depends on this module. Its input is always what
//! Lua's compiler has just written, and never part of a save.

mod dump;
mod globals;
mod instruction;
mod names;
mod outline;
mod plan;
mod scopes;
mod sites;
pub(super) mod stub;
mod unroll;
#[cfg(feature = "cli")]
mod usage;

use dump::Function;
pub(super) use instruction::{Instruction, Op};
pub(crate) use outline::{Outline, Prototype};
use plan::Plan;
use rustc_hash::FxHashSet;
pub(super) use sites::{Role, Site};
use unroll::Unrolled;
#[cfg(feature = "cli")]
pub(crate) use usage::GlobalUsage;

/// The names of the added upvalues. Lua's messages call the first one's fields globals, and no script
/// can spell the last.
pub(super) const UPVALUES: [Option<&[u8]>; 3] = [Some(b"_ENV"), None, Some(b"(refill)")];
const MAX_UPVALUES: usize = 255;

/// A file's bytecode, as VMs load it.
pub(super) struct Prepared {
    pub bytecode: Vec<u8>,
    pub outline: Outline,
    /// False without checks, or if a function is so close to a limit of the format that it had no
    /// space for them.
    pub is_counted: bool,
}

/// Knows the globals that the host gives to every file.
type IsProvided<'a> = &'a dyn Fn(&[u8]) -> bool;

/// Marks the functions in the output of `lua_dump`, and adds checks if asked. None if that is not in the
/// format of Lua 5.4.
pub(super) fn prepare(bytecode: &[u8], with_checks: Option<IsProvided<'_>>) -> Option<Prepared> {
    let mut main = dump::read(bytecode)?;
    scopes::close_skipped_locals(&mut main);
    let mut outline = Outline::of(&mut main);
    let is_counted = with_checks.is_some_and(|is_provided| {
        let direct_names = globals::direct_names(&main, is_provided);
        count(&mut main, 1, Some(0), &direct_names)
    });
    outline.follow(&main);
    Some(Prepared { bytecode: dump::write(&main), outline, is_counted })
}

/// Gives checks to a function and those inside it, and tells whether all of them got some. `inherited`
/// is the first of its parent's added upvalues, and `env` the one of its own that is the file's table.
fn count(
    function: &mut Function<'_>,
    inherited: u8,
    env: Option<u8>,
    direct_names: &FxHashSet<&[u8]>,
) -> bool {
    let Some(added) = count_own(function, inherited, env, direct_names) else { return false };
    let mut is_complete = true;
    for child in &mut function.children {
        let env = env.and_then(|env| globals::env_of(child, env));
        is_complete &= count(child, added, env, direct_names);
    }
    is_complete
}

/// The same for one function. It gives the first of its added upvalues.
#[inline(never)]
fn count_own(
    function: &mut Function<'_>,
    inherited: u8,
    env: Option<u8>,
    direct_names: &FxHashSet<&[u8]>,
) -> Option<u8> {
    let added = (function.upvalues.len() + UPVALUES.len() <= MAX_UPVALUES)
        .then_some(function.upvalues.len() as u8)?;
    let mut new = rewrite(function, u32::from(added) + 1)?;
    for instruction in &mut new.code {
        let name = env.and_then(|env| globals::name_read(function, env, *instruction));
        if name.is_some_and(|name| direct_names.contains(name)) {
            *instruction = instruction.with_b(added);
        }
    }
    new.upvalues.extend((0..UPVALUES.len() as u8).map(|place| [0, inherited + place, 0]));
    new.upvalue_names.extend(UPVALUES);
    *function = Function { children: std::mem::take(&mut function.children), ..new };
    Some(added)
}

/// The function's own code with checks. None if a loop becomes too long to jump over.
fn rewrite<'a>(old: &Function<'a>, fuel: u32) -> Option<Function<'a>> {
    let plan = Plan::of(&old.code);
    // The compiler leaves at least one of the 255 registers unused.
    let register = u32::from(old.registers);
    let check = |charge| Instruction::check(register, fuel, charge);
    let (mut code, mut lines) = (Vec::new(), Vec::new());
    // For each old instruction, where jumps to it now land. For each jump, where it now is.
    let (mut labels, mut jumps) = (Vec::new(), Vec::new());

    while let Some(&instruction) = old.code.get(labels.len()) {
        let (pc, place) = (labels.len(), plan.places[labels.len()]);
        code.extend(place.on_entry.into_iter().flat_map(check));
        labels.push(code.len());
        let len = if place.is_untested { Instruction::CHARGE_LEN } else { Instruction::CHECK_LEN };
        code.extend(place.before.into_iter().flat_map(check).take(len));
        if let Some(unrolled) = Unrolled::at(old, &plan.places, pc, check) {
            lines.resize(code.len(), old.lines[pc]);
            lines.extend(unrolled.sources.iter().map(|&pc| old.lines[pc]));
            // The loop's variable lasts from the first of these labels to the last.
            labels.resize(unrolled.end, code.len() + 1);
            code.extend(unrolled.code);
            labels.push(code.len());
            continue;
        }
        if let Some(charge) = place.on_jump {
            // A test must be followed by its jump, so the check goes behind a pair of jumps.
            if pc > 0 && old.code[pc - 1].is_test() {
                code.extend([1, Instruction::CHECK_LEN + 1].map(Instruction::jump));
            }
            code.extend(check(charge));
        }
        jumps.extend(instruction.target(pc).map(|target| (pc, code.len(), target)));
        code.push(instruction);
        lines.resize(code.len(), old.lines[pc]);
    }
    labels.push(code.len());

    let position = |pc| jumps.binary_search_by_key(&pc, |jump| jump.0).map(|at| jumps[at].1);
    for &(_, at, target) in &jumps {
        // These two must land on the loop's own last instructions, past any check before them.
        let target = match code[at].op() {
            Op::FORPREP => position(target).ok()?,
            Op::TFORPREP => position(target + 1).ok()? - 1,
            _ => labels[target],
        };
        code[at] = code[at].with_target(at, target)?;
    }
    let locals = old.locals.iter().map(|&(name, start, end)| (name, labels[start], labels[end]));
    let (locals, registers) = (locals.collect(), old.registers.checked_add(1)?);
    let (upvalues, upvalue_names) = (old.upvalues.clone(), old.upvalue_names.clone());
    let (children, strings) = (Vec::new(), Vec::new());
    Some(Function {
        code,
        lines,
        locals,
        registers,
        upvalues,
        upvalue_names,
        children,
        strings,
        ..*old
    })
}
