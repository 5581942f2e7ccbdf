//! Gives a bullet's threads their turns.

use std::mem;
use std::sync::Arc;

use super::actor::{Actor, bearing};
use super::angle::{FULL_TURN, TOLERANCE, is_full_turn, reduced};
use super::code::{Address, Basis, Change, Channel, Op};
use super::link::Parent;
use super::number::{NO_ARGS, Number};
use super::program::Program;
use super::ramp::{Course, Ramp, shortest_turn};
use super::step::Signal;
use super::thread::{Frame, Thread};
use super::{Bullets, KindIndex, Problem};
use crate::Player;

/// The work that a signal counts for, since it becomes a call of a script.
const SIGNAL_COST: usize = 200;

/// One bullet that is awake.
struct Interpreter<'a> {
    bullets: &'a mut Bullets,
    row: usize,
    actor: Actor<'a>,
    /// Whether ramps may set rates. They may not if other threads could see or change those.
    may_use_rates: bool,
    has_vanished: bool,
}

/// What a thread does after an op.
enum Flow {
    Next,
    Jump(Address),
    Yield,
    End,
}

impl Bullets {
    /// Runs a bullet that is due, and sets when it next is. After a failure it is at the op that failed.
    pub(super) fn wake(&mut self, row: usize, players: &[Player]) -> Result<(), Problem> {
        let link = self.links.first(self.rows.records[row].link);
        if link.is_some_and(|link| self.pose_of(link.parent).is_none()) {
            self.remove(row);
            return Ok(());
        }
        let record = &self.rows.records[row];
        let mut threads = record.threads;
        let actor = Actor {
            players,
            motion: self.rows.motion(row),
            seed: record.seed,
            place: record.place,
            age: self.steps - record.born - 1,
            args: NO_ARGS,
            previous: Default::default(),
            owner: record.owner,
            source: record.source,
            as_parent: Some(Parent::Bullet(self.rows.ids[row])),
        };
        let may_use_rates = self.threads.all.rest(threads).is_empty();
        let mut interpreter =
            Interpreter { bullets: self, row, actor, may_use_rates, has_vanished: false };
        let (mut wake, mut result) = (None, Ok(()));
        while let Some(mut thread) = interpreter.bullets.threads.all.first(threads).copied() {
            result = result.and_then(|()| interpreter.take_turn(&mut thread));
            interpreter.may_use_rates &= result.is_ok();
            wake = [wake, interpreter.fall_asleep(&mut thread)].into_iter().flatten().min();
            let all = &mut interpreter.bullets.threads.all;
            all.first_mut(threads).into_iter().for_each(|stored| *stored = thread);
            threads = all.rest(threads);
        }
        let Interpreter { actor: Actor { seed, motion, .. }, has_vanished, .. } = interpreter;
        self.rows.records[row].seed = seed;
        self.rows.set_motion(row, &motion);
        if wake.is_none() {
            self.end_threads(row);
        }
        let is_emitter = self.library.kind(self.rows.kinds[row]).is_emitter;
        let is_finished = is_emitter && wake.is_none() && self.rows.records[row].children == 0;
        // A failure of its own needs the row for its report, and then removes it.
        match result.err().is_none_or(Problem::is_shared) && (has_vanished || is_finished) {
            true => self.remove(row),
            false => {
                let wake = wake.unwrap_or(u64::MAX).min(self.end_of_life(row));
                self.rows.set_wake(row, self.steps, wake.max(self.steps + 1));
            }
        }
        result
    }
}

impl Thread {
    /// The step nearest to its clock.
    #[inline]
    fn due(&self) -> u64 {
        (self.clock + 0.5).max(0.0) as i64 as u64
    }
}

impl Interpreter<'_> {
    fn take_turn(&mut self, thread: &mut Thread) -> Result<(), Problem> {
        self.apply_ramps(thread)?;
        if thread.next.is_none() || thread.due() > self.bullets.steps {
            return Ok(());
        }
        (self.actor.args, self.actor.previous) = (thread.args, thread.previous);
        let wanted = &self.bullets.library.program(thread.slot).0;
        let last = self.bullets.scratch.program.take().filter(|last| Arc::ptr_eq(last, wanted));
        let program = last.unwrap_or_else(|| Arc::clone(wanted));
        let result = self.run(&program, thread);
        self.bullets.scratch.program = Some(program);
        (thread.args, thread.previous) = (self.actor.args, self.actor.previous);
        result
    }

    fn apply_ramps(&mut self, thread: &mut Thread) -> Result<(), Problem> {
        let (bullets, Actor { motion, players, .. }) = (&mut *self.bullets, &mut self.actor);
        let (now, rate, mut count) = (bullets.steps, bullets.settings.rate, 0);
        bullets.threads.ramps.retain(&mut thread.ramps, |ramp| {
            let position = motion.position;
            ramp.give_back_rate(motion);
            ramp.apply(motion, (now, rate), || {
                bullets.scratch.has_aimed = true;
                bearing(players, position)
            });
            count += 1;
            now < ramp.end
        });
        bullets.spend(count)
    }

    /// The step in which the thread must wake. None if it has nothing left to do.
    fn fall_asleep(&mut self, thread: &mut Thread) -> Option<u64> {
        let (now, rate) = (self.bullets.steps, self.bullets.settings.rate);
        let mut wake = (thread.next.is_some() || thread.due() > now).then(|| thread.due());
        self.bullets.threads.ramps.retain(&mut thread.ramps, |ramp| {
            if self.may_use_rates && ramp.end > now + 1 && wake.is_none_or(|wake| wake > now + 1) {
                ramp.take_rate(&mut self.actor.motion, rate);
            }
            let due = if ramp.uses_rate { ramp.end } else { now + 1 };
            wake = Some(wake.map_or(due, |wake| wake.min(due)));
            true
        });
        wake
    }

    fn run(&mut self, program: &Program, thread: &mut Thread) -> Result<(), Problem> {
        while let Some(address) = thread.next {
            let op = program.code.ops.get(address as usize).unwrap_or(&Op::Return);
            // Leaving a loop or an action takes no time, so it does not wait for the clock.
            let leaves = matches!(op, Op::Again(_) | Op::Return | Op::Yield);
            if !leaves && thread.due() > self.bullets.steps {
                break;
            }
            self.bullets.spend(1)?;
            let after = address.saturating_add(1);
            let is_last = matches!(program.code.ops.get(after as usize), Some(Op::Return));
            match self.execute(op, thread, after, is_last)? {
                Flow::Next => thread.next = Some(after),
                Flow::Jump(to) => thread.next = Some(to),
                Flow::End => thread.next = None,
                Flow::Yield => {
                    thread.next = Some(after);
                    break;
                }
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, number: &Number) -> Result<f64, Problem> {
        self.bullets.evaluate(&mut self.actor, number)
    }

    /// `after` is the address of the next op, and `is_last` says whether that one returns.
    #[inline]
    fn execute(
        &mut self,
        op: &Op,
        thread: &mut Thread,
        after: Address,
        is_last: bool,
    ) -> Result<Flow, Problem> {
        const DIRECTION: Channel = Channel::Direction(Channel::UP);
        match op {
            Op::Wait(seconds) => {
                let steps = self.evaluate(seconds)?.max(0.0) * self.bullets.settings.rate;
                thread.clock = (thread.clock + steps).min(f64::MAX);
            }
            Op::Repeat { times, end } => match self.evaluate(times)? as u64 {
                0 => return Ok(Flow::Jump(*end)),
                times => self.enter(thread, Frame::Loop { rounds_left: times - 1 })?,
            },
            Op::Again(start) => match self.bullets.threads.frames.first_mut(thread.frames) {
                Some(Frame::Loop { rounds_left: left @ 1.. }) => {
                    *left -= 1;
                    return Ok(Flow::Jump(*start));
                }
                _ => drop(self.leave(thread)),
            },
            Op::Call { to, args } => {
                let args = self.bullets.evaluate_args(&mut self.actor, args)?;
                // A tail call needs no frame, so an action can repeat itself for ever.
                if !is_last {
                    self.enter(thread, Frame::Call { back_to: after, args: self.actor.args })?;
                }
                self.actor.args = args;
                return Ok(Flow::Jump(*to));
            }
            Op::Return => {
                return Ok(match self.leave(thread) {
                    Some(Frame::Call { back_to, args }) => {
                        self.actor.args = args;
                        Flow::Jump(back_to)
                    }
                    _ => Flow::End,
                });
            }
            Op::Yield => return Ok(Flow::Yield),
            Op::Vanish => self.has_vanished = true,
            Op::Signal(name) => self.signal(name)?,
            Op::Unlink => self.bullets.unlink(self.row),
            Op::Become(kind) => {
                self.bullets.change_kind(self.row, KindIndex::new(thread.slot, *kind))?;
                self.bullets.rows.records[self.row].last_angle = self.actor.motion.angle;
            }
            Op::RememberDirection(value) => {
                let mut direction = self.bullets.resolve(&mut self.actor, DIRECTION, value, 0.0)?;
                let own = self.actor.motion.angle.degrees();
                let is_full = is_full_turn(own) && self.bullets.rows.records[self.row].is_full_turn;
                if value.0 == Basis::Own && own > FULL_TURN - TOLERANCE && !is_full {
                    direction -= 360.0;
                }
                self.actor.previous.direction = Some(reduced(direction));
            }
            Op::RememberSpeed(value) => {
                let speed = self.bullets.resolve(&mut self.actor, Channel::Speed, value, 0.0)?;
                self.actor.previous.speed = Some(speed);
            }
            Op::Change(change) => self.change(thread, change)?,
            Op::Home { aim, limit, over } => {
                let (aim, limit) = (self.evaluate(aim)?, self.evaluate(limit)?.max(0.0));
                let seconds = over.as_ref().map_or(Ok(f64::MAX), |over| self.evaluate(over))?;
                let course = Course::Homing { aim, limit: limit / self.bullets.settings.rate };
                self.start_ramp(thread, DIRECTION, seconds, course)?;
            }
            Op::Fire(kind, shot) => {
                self.bullets.shoot(&mut self.actor, KindIndex::new(thread.slot, *kind), shot)?;
            }
        }
        Ok(Flow::Next)
    }

    fn enter(&mut self, thread: &mut Thread, frame: Frame) -> Result<(), Problem> {
        if thread.depth as usize >= self.bullets.limits.depth {
            return Err(Problem::TooDeep);
        }
        self.bullets.check_threads(1)?;
        self.bullets.threads.frames.push(&mut thread.frames, frame);
        thread.depth += 1;
        Ok(())
    }

    fn leave(&mut self, thread: &mut Thread) -> Option<Frame> {
        self.bullets.threads.frames.pop(&mut thread.frames).inspect(|_| thread.depth -= 1)
    }

    fn signal(&mut self, name: &crate::Name) -> Result<(), Problem> {
        self.bullets.spend(SIGNAL_COST)?;
        let (bullet, motion) = (self.bullets.rows.ids[self.row], &self.actor.motion);
        let (position, angle) = (motion.position, motion.angle.degrees());
        let signal = |owner| Signal { owner, name: name.clone(), bullet, position, angle };
        self.bullets.scratch.signals.extend(self.actor.owner.map(signal));
        Ok(())
    }

    fn change(&mut self, thread: &mut Thread, change: &Change) -> Result<(), Problem> {
        let (channel, rate) = (change.channel, self.bullets.settings.rate);
        let over = change.over.as_ref().map(|over| self.evaluate(over)).transpose()?;
        let to = self.bullets.resolve(&mut self.actor, channel, &change.to, over.unwrap_or(0.0))?;
        let motion = &mut self.actor.motion;
        let Some(seconds) = over else {
            motion.set(channel, to, rate);
            if let Channel::Direction(_) = channel {
                // A laser that is pointed elsewhere at once does not sweep.
                self.bullets.rows.records[self.row].last_angle = motion.angle;
                self.bullets.note_jump(self.row);
            }
            return self.end_ramp(thread, channel);
        };
        let from = motion.get(channel, rate).min(f64::MAX);
        let to = match (channel, change.to.0) {
            (_, Basis::Own | Basis::PerSecond) => to,
            (Channel::Direction(via), _) => {
                let is_full = &mut self.bullets.rows.records[self.row].is_full_turn;
                from + shortest_turn(motion.angle, mem::replace(is_full, is_full_turn(to)), to, via)
            }
            _ => to,
        };
        self.start_ramp(
            thread,
            channel,
            seconds,
            Course::Between { from, to, easing: change.easing },
        )
    }

    fn end_ramp(&mut self, thread: &mut Thread, channel: Channel) -> Result<(), Problem> {
        let mut count = 0;
        self.bullets.threads.ramps.retain(&mut thread.ramps, |ramp| {
            count += 1;
            !ramp.channel.overlaps(channel)
        });
        self.bullets.spend(count)
    }

    fn start_ramp(
        &mut self,
        thread: &mut Thread,
        channel: Channel,
        seconds: f64,
        course: Course,
    ) -> Result<(), Problem> {
        self.end_ramp(thread, channel)?;
        let start = thread.due();
        // A thread that is behind its clock starts a ramp in the past, which then jumps.
        self.may_use_rates &= start == self.bullets.steps;
        let end = start.saturating_add(self.bullets.settings.steps_in(seconds));
        let ramp = Ramp { channel, start, end, course, uses_rate: false };
        self.bullets.threads.ramps.push(&mut thread.ramps, ramp);
        Ok(())
    }
}
