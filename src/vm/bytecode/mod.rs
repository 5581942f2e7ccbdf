//! Makes compiled Lua count its own instructions.
//!
//! A count hook makes Lua call out before every instruction. So each function gets checks instead,
//! which take what has run since the last one from the VM's *fuel*, and call `refill` when that is
//! used up. Both are upvalues, after the function's own.
//!
//! Lua does not verify bytecode, so memory safety depends on this module. Its input is always what
//! Lua's compiler has just written.

mod dump;
mod instruction;
mod plan;

use dump::Function;
pub(super) use instruction::{Instruction, Op};
use plan::Plan;

/// The names of the two upvalues, which no script can spell.
const UPVALUES: [&[u8]; 2] = [b"(fuel)", b"(refill)"];
const MAX_UPVALUES: usize = 255;

/// A file's bytecode with checks.
pub(super) struct Counted {
    pub bytecode: Vec<u8>,
    /// False if a function is so close to a limit of the format that it had no space for them.
    pub is_complete: bool,
}

/// Adds checks to the output of `lua_dump`. None if that is not in the format of Lua 5.4.
pub(super) fn add_checks(bytecode: &[u8]) -> Option<Counted> {
    let (header, mut main) = dump::read(bytecode)?;
    let is_complete = count(&mut main, 1);
    Some(Counted { bytecode: dump::write(header, &main), is_complete })
}

/// Gives checks to a function and those inside it, and tells whether all of them got some.
fn count(function: &mut Function<'_>, parents_fuel: u8) -> bool {
    let fuel = function.upvalues.len();
    if fuel + UPVALUES.len() > MAX_UPVALUES {
        return false;
    }
    let Some(rewritten) = rewrite(function, fuel as u32) else { return false };
    *function = Function { children: std::mem::take(&mut function.children), ..rewritten };
    function.upvalues.extend([[0, parents_fuel, 0], [0, parents_fuel + 1, 0]]);
    function.upvalue_names.extend(UPVALUES.map(Some));
    function.children.iter_mut().fold(true, |all, child| count(child, fuel as u8) && all)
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

    for (pc, (&instruction, place)) in old.code.iter().zip(&plan.places).enumerate() {
        code.extend(place.on_entry.into_iter().flat_map(check));
        labels.push(code.len());
        code.extend(place.before.into_iter().flat_map(check));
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
    let children = Vec::new();
    Some(Function { code, lines, locals, registers, upvalues, upvalue_names, children, ..*old })
}
