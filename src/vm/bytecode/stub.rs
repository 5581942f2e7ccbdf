//! Small functions that have Lua itself make a closure or a frame, which a load then fills in.

use super::dump::{self, Function};
use super::sites::Site;
use super::{Instruction, Op};

/// A function that has this many upvalues, and does nothing.
pub(in crate::vm) fn blank(upvalues: u8) -> Vec<u8> {
    dump::write(&capturing(0..upvalues))
}

fn capturing(registers: impl Iterator<Item = u8>) -> Function<'static> {
    Function {
        registers: 2,
        code: vec![Instruction::new(Op::RETURN, 0, 1, 0)],
        constants: dump::NO_CONSTANTS,
        upvalues: registers.map(|register| [1, register, 0]).collect(),
        ..Function::default()
    }
}

/// The upvalues of a [`frame`]: a function that yields its arguments, and a value that can be closed.
const PAUSE: u8 = 0;
const CLOSABLE: u8 = 1;

/// A function whose frame is laid out as `site`'s is, with the registers `closables` waiting to be closed.
///
/// It yields a closure that captures the registers `open`. When it is resumed with a function and its
/// arguments, it calls that just as `site` would.
pub(in crate::vm) fn frame(site: &Site, closables: &[u8], open: &[u8]) -> Vec<u8> {
    let new = |op, a: u8, b: u8, c: u8| Instruction::new(op, a.into(), b.into(), c.into());
    let ([parameters, is_vararg], callee) = (site.parameters, site.callee);
    let mut code = Vec::from_iter((is_vararg != 0).then(|| new(Op::VARARGPREP, parameters, 0, 0)));
    for &register in closables {
        code.extend([new(Op::GETUPVAL, register, CLOSABLE, 0), new(Op::TBC, register, 0, 0)]);
    }
    code.extend([
        new(Op::GETUPVAL, callee, PAUSE, 0),
        new(Op::CLOSURE, callee + 1, 0, 0),
        new(Op::CALL, callee, 2, 0),
        new(Op::CALL, callee, 0, site.results),
        new(Op::RETURN, 0, 1, is_vararg * (parameters + 1)).with_flag(),
    ]);
    let function = Function {
        parameters: site.parameters,
        registers: site.registers.max(callee + 2),
        code,
        children: vec![capturing(open.iter().copied())],
        ..capturing([PAUSE, CLOSABLE].into_iter())
    };
    dump::write(&function)
}
