//! The calls in which a function can wait, and what Lua takes on trust about its registers there.
//!
//! A save can be forged, so memory safety depends on this listing all of that.

use std::ops::Range;

use super::dump::Function;
use super::{Instruction, Op};

/// A function's own calls, in order. Their ordinals do not depend on the checks that it is given.
pub(crate) struct Sites {
    calls: Vec<Call>,
    /// Each register that has a role, with the instructions during which it does.
    spans: Vec<(Range<usize>, u8, Role)>,
    /// The number of parameters, and whether it takes `...`.
    parameters: [u8; 2],
    /// How many registers it has of its own, and with those of its checks.
    own_registers: u8,
    registers: u8,
}

struct Call {
    instruction: Instruction,
    /// Where it was as Lua compiled it, and where it is with the checks.
    first_pc: usize,
    pc: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::vm) enum Role {
    /// A local that some closure captures. Only such a one is closed when its scope ends.
    Captured,
    /// A `<close>` local, or the last value of a generic `for`.
    Closable,
    /// The first of a numeric `for`'s three values, which are all integers or all floats.
    Counter,
    /// A table whose constructor has yet to store its items.
    Constructed,
}

/// A function's frame while it is in one of its calls.
pub(in crate::vm) struct Site {
    pub instruction: Instruction,
    pub pc: usize,
    pub parameters: [u8; 2],
    pub registers: u8,
    /// The register of the function that it calls. Those below are all that it has in use.
    pub callee: u8,
    /// One more than the results that it takes, or 0 for all.
    pub results: u8,
    pub roles: Vec<(u8, Role)>,
}

fn is_call(instruction: Instruction) -> bool {
    matches!(instruction.op(), Op::CALL | Op::TAILCALL | Op::TFORCALL)
}

impl Sites {
    pub(super) fn of(function: &Function<'_>) -> Self {
        let calls = function.code.iter().enumerate().filter(|(_, it)| is_call(**it));
        Self {
            calls: calls.map(|(pc, &instruction)| Call { instruction, first_pc: pc, pc }).collect(),
            spans: spans(function),
            parameters: function.parameters,
            own_registers: function.registers,
            registers: function.registers,
        }
    }

    /// Takes the calls' places from the same function with checks, whose own calls use a higher register.
    pub(super) fn follow(&mut self, function: &Function<'_>) {
        let is_own = |it: Instruction| is_call(it) && it.a() < self.own_registers;
        let own = (0..function.code.len()).filter(|&pc| is_own(function.code[pc]));
        self.calls.iter_mut().zip(own).for_each(|(call, pc)| call.pc = pc);
        self.registers = function.registers;
    }

    /// The ordinal of the call at `pc`, if one is there.
    pub fn ordinal(&self, pc: usize) -> Option<usize> {
        self.calls.binary_search_by_key(&pc, |call| call.pc).ok()
    }

    pub(in crate::vm) fn get(&self, ordinal: usize) -> Option<Site> {
        let &Call { instruction, first_pc, pc } = self.calls.get(ordinal)?;
        let (callee, results) = match instruction.op() {
            Op::TFORCALL => (instruction.a() + 4, instruction.c() + 1),
            Op::TAILCALL => (instruction.a(), 0),
            _ => (instruction.a(), instruction.c()),
        };
        let spans = self.spans.iter().filter(|(pcs, ..)| pcs.contains(&first_pc));
        let roles = spans.map(|&(_, register, role)| (register, role)).collect();
        let Self { parameters, registers, .. } = *self;
        Some(Site { instruction, pc, parameters, registers, callee, results, roles })
    }
}

fn spans(function: &Function<'_>) -> Vec<(Range<usize>, u8, Role)> {
    let mut spans = Vec::new();
    // The locals in scope, by register, each with the roles that it has been given.
    let mut in_scope: Vec<(Range<usize>, Vec<Role>)> = Vec::new();
    let mut locals = function.locals.iter().map(|&(_, start, end)| start..end).peekable();
    let (mut new_tables, mut own_name) = ([0; 256], None);
    for (pc, &instruction) in function.code.iter().enumerate() {
        while in_scope.pop_if(|(pcs, _)| pcs.end <= pc).is_some() {}
        while let Some(pcs) = locals.next_if(|pcs| pcs.start <= pc) {
            in_scope.extend((pcs.end > pc).then_some((pcs, Vec::new())));
        }
        let mut give = |register: u8, role| {
            if let Some((pcs, roles)) = in_scope.get_mut(usize::from(register))
                && !roles.contains(&role)
            {
                roles.push(role);
                spans.push((pcs.clone(), register, role));
            }
        };
        own_name.take().into_iter().for_each(|register| give(register, Role::Captured));
        let register = instruction.a();
        match instruction.op() {
            Op::CLOSURE => {
                let upvalues = function.children[instruction.bx()].upvalues.iter();
                for &[_, captured, _] in upvalues.filter(|[is_register, ..]| *is_register != 0) {
                    // A `local function` captures its name just before that comes into scope.
                    match captured == register {
                        true => own_name = Some(captured),
                        false => give(captured, Role::Captured),
                    }
                }
            }
            Op::TBC => give(register, Role::Closable),
            Op::TFORPREP => give(register + 3, Role::Closable),
            Op::FORPREP => give(register, Role::Counter),
            Op::NEWTABLE => new_tables[usize::from(register)] = pc,
            Op::SETLIST => {
                let since = std::mem::replace(&mut new_tables[usize::from(register)], pc);
                spans.push((since..pc, register, Role::Constructed));
            }
            _ => {}
        }
    }
    spans
}
