//! Unrolls the shortest numeric `for` loops, in which a check would take longer than the body.

use super::dump::Function;
use super::plan::Place;
use super::{Instruction, Op};

/// How many rounds share one check.
const ROUNDS: u32 = 4;
const MAX_BODY: usize = 10;

/// A loop that is written out several times. `FORLOOP` can only jump back, so the copies run from
/// last to first, and each has a way out that pays for the rounds since the last check.
pub(super) struct Unrolled {
    /// What replaces the instructions from `FORPREP` to `FORLOOP`.
    pub code: Vec<Instruction>,
    /// For each of those, the old instruction whose line it has.
    pub sources: Vec<usize>,
    /// Where `FORLOOP` was.
    pub end: usize,
}

impl Unrolled {
    /// The loop that starts at `start`, if one does, and its body is short and has no branch or local.
    pub fn at(
        function: &Function<'_>,
        places: &[Place],
        start: usize,
        check: impl Fn(u32) -> [Instruction; Instruction::CHECK_LEN],
    ) -> Option<Self> {
        let old = &function.code;
        let end = old[start].target(start).filter(|_| old[start].op() == Op::FORPREP)?;
        let (body, charge) = (start + 1..end, places[end].before?);
        let is_plain = |pc: usize| {
            let branches = old[pc].target(pc).is_some() || old[pc].is_return();
            !branches && !matches!(old[pc].op(), Op::CALL | Op::TAILCALL | Op::CLOSURE)
        };
        // The loop's own variable starts with the body.
        let has_locals = || {
            let from_body = function.locals.partition_point(|local| local.1 <= body.start);
            function.locals.get(from_body).is_some_and(|local| local.1 <= end)
        };
        if body.len() > MAX_BODY || !body.clone().all(is_plain) || has_locals() {
            return None;
        }

        let mut new = Self { code: Vec::new(), sources: Vec::new(), end };
        new.push(start, [old[start], Instruction::jump(0)]);
        let (mut next_round, mut exits) = (1, vec![0]);
        for round in (1..=ROUNDS).rev() {
            let this_round = new.code.len();
            body.clone().for_each(|pc| new.push(pc, [old[pc]]));
            if round == ROUNDS {
                new.push(end, check(round * charge));
            }
            new.push(end, [old[end].with_target(new.code.len(), next_round)?]);
            if round < ROUNDS {
                new.push(end, check(round * charge));
            }
            exits.push(new.code.len());
            new.push(end, [Instruction::jump(0)]);
            next_round = this_round;
        }
        new.code[1] = new.code[1].with_target(1, next_round)?;
        for at in exits {
            // `FORPREP` skips the instruction that it names.
            new.code[at] = new.code[at].with_target(at, new.code.len() - usize::from(at == 0))?;
        }
        Some(new)
    }

    fn push<const N: usize>(&mut self, source: usize, code: [Instruction; N]) {
        self.code.extend(code);
        self.sources.resize(self.code.len(), source);
    }
}
