//! Decides where a function gets checks, and what each charges.
//!
//! A check charges the shortest path from the checks before it, so only what has surely run. There is
//! one in each round of a loop, and one before a function first calls or returns.

use super::{Instruction, Op};

/// The most instructions that run without a check, apart from those that cannot be separated.
const MAX_RUN: u32 = 64;
/// The most by which paths to one check may differ in length. A longer branch gets its own check.
const MAX_UNCHARGED: u32 = 12;

/// The charges of the checks around one instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// For the path from the instruction before, and not for jumps.
    pub on_entry: Option<u32>,
    /// It pays for the instruction too, which is sure to start, so that even an empty loop costs something.
    pub before: Option<u32>,
    /// That check only charges. It is at a return soon after a whole check, so the caller's next will do.
    pub is_untested: bool,
    /// For a jump, when it is taken.
    pub on_jump: Option<u32>,
}

pub(super) struct Plan {
    pub places: Vec<Place>,
}

/// How many instructions have run since the last check, over all the paths to a point.
#[derive(Clone, Copy, Default)]
struct Run {
    least: u32,
    most: u32,
    /// Whether every path has met a check since the function began.
    is_checked: bool,
}

impl Run {
    const AFTER_CHECK: Self = Self { least: 0, most: 0, is_checked: true };
}

/// One way into an instruction.
#[derive(Clone, Copy)]
enum Edge {
    FromPrevious,
    Jump(usize),
    /// One that has no place for a check.
    Fixed,
}

impl Plan {
    pub fn of(code: &[Instruction]) -> Self {
        let mut plan = Self { places: vec![Place::default(); code.len()] };
        let mut edges = vec![Vec::new(); code.len() + 2];
        edges[0].push((Edge::Fixed, Run::default()));
        for (pc, instruction) in code.iter().enumerate() {
            if let Some(head) = instruction.target(pc).filter(|&target| target <= pc) {
                // A loop's check comes just before the instruction that goes back.
                edges[head].push((Edge::Fixed, Run::AFTER_CHECK));
            }
        }

        for (pc, &instruction) in code.iter().enumerate() {
            let Some(mut run) = plan.merge(pc, &std::mem::take(&mut edges[pc])) else { continue };
            let is_attached = |pc: usize| pc > 0 && code[pc].must_follow(code[pc - 1]);
            if !is_attached(pc) {
                let mut group = (pc..code.len()).take_while(|&at| at == pc || is_attached(at));
                if run.most >= MAX_RUN || group.any(|at| needs_check(code[at], at, run)) {
                    plan.places[pc].before = Some(run.least + 1);
                    plan.places[pc].is_untested =
                        instruction.is_return() && run.is_checked && run.most < MAX_RUN / 2;
                    run = Run::AFTER_CHECK;
                }
            }
            let is_free = plan.places[pc].before.is_some()
                || instruction.op() == Op::VARARGPREP
                || (pc > 0 && instruction.is_part_of(code[pc - 1]));
            run.least += u32::from(!is_free);
            run.most += u32::from(!is_free);

            // `LFALSESKIP` lands just after the instruction that it skips, so no check may go there.
            let is_skipped = pc > 0 && code[pc - 1].op() == Op::LFALSESKIP;
            let can_split = pc + 1 < code.len() && !is_attached(pc + 1) && !is_skipped;
            let next = (pc + 1, if can_split { Edge::FromPrevious } else { Edge::Fixed });
            let is_conditional = pc > 0 && code[pc - 1].is_test();
            let onward = match (instruction.op(), instruction.target(pc)) {
                _ if instruction.is_return() || instruction.op() == Op::TAILCALL => [None, None],
                (Op::LFALSESKIP, _) => [Some((pc + 2, Edge::Fixed)), None],
                (Op::JMP, Some(target)) => [
                    (target > pc).then_some((target, Edge::Jump(pc))),
                    is_conditional.then_some(next),
                ],
                (Op::FORPREP, Some(end)) => [Some(next), Some((end + 1, Edge::Fixed))],
                // It goes to the loop's end, and from there to the first round or past the loop.
                (Op::TFORPREP, Some(end)) => [pc + 1, end + 2].map(|to| Some((to, Edge::Fixed))),
                _ => [Some(next), None],
            };
            onward.into_iter().flatten().for_each(|(to, edge)| edges[to].push((edge, run)));
        }
        plan
    }

    /// Joins the ways into `pc`, with a check on each that is much the longer. None if there is no way.
    fn merge(&mut self, pc: usize, edges: &[(Edge, Run)]) -> Option<Run> {
        let least = edges.iter().map(|(_, run)| run.least).min()?;
        let mut merged = Run { least, most: least, is_checked: true };
        for &(edge, run) in edges {
            let charge = (run.most - least > MAX_UNCHARGED).then_some(run.least - least);
            match (edge, charge) {
                (Edge::FromPrevious, Some(_)) => self.places[pc].on_entry = charge,
                (Edge::Jump(from), Some(_)) => self.places[from].on_jump = charge,
                _ => {
                    merged.most = merged.most.max(run.most);
                    merged.is_checked &= run.is_checked;
                }
            }
        }
        Some(merged)
    }
}

/// Whether `run` must be paid before this instruction.
fn needs_check(instruction: Instruction, pc: usize, run: Run) -> bool {
    match instruction.op() {
        _ if instruction.target(pc).is_some_and(|target| target <= pc) => true,
        Op::FORPREP => run.most > MAX_UNCHARGED,
        Op::TFORPREP => run.most > MAX_UNCHARGED || !run.is_checked,
        // A `__close` runs even if this function then fails before its first check.
        Op::CALL | Op::TBC => !run.is_checked,
        op if instruction.is_return() || op == Op::TAILCALL => {
            !run.is_checked || run.most > MAX_UNCHARGED
        }
        _ => false,
    }
}
