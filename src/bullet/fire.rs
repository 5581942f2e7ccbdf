//! Births and removals.

use glam::Vec2;

use super::actor::{Actor, finite, next_random};
use super::angle::{Angle, is_full_turn, reduced};
use super::code::{Channel, Kind, Offset, Shot};
use super::failure::THREADS_PER_BULLET;
use super::link::{Link, Pose};
use super::lists::List;
use super::motion::{FAR, Motion};
use super::number::{Args, Number, Variable};
use super::rows::Record;
use super::thread::Previous;
use super::trail::Trail;
use super::{Bullets, KindIndex, Problem};
use crate::{BulletId, EntityId};

/// The speed of a dot whose shot gives none, in pixels a second.
const DEFAULT_SPEED: f64 = 60.0;
const DIRECTION: Channel = Channel::Direction(Channel::UP);

/// A bullet that gets its row once the step or the command is over.
pub(super) struct Birth {
    kind: KindIndex,
    position: Vec2,
    angle: Angle,
    is_full_turn: bool,
    speed: f64,
    place: u32,
    seed: u64,
    owner: Option<EntityId>,
    source: u64,
    args: Args,
    link: Option<Link>,
}

/// What a kind means for its bullets' rows.
#[derive(Clone, Copy)]
struct Shape {
    radius: f32,
    /// In points.
    trail: usize,
    is_laser: bool,
    is_emitter: bool,
    is_players: bool,
}

/// The numbers of a shot that all of its bullets share.
struct Layout {
    count: usize,
    layers: usize,
    /// The degrees from the shot's direction to its first bullet, and from each bullet to the next.
    first: f64,
    gap: f64,
    /// None if it is worked out for each bullet.
    direction: Option<f64>,
}

impl Bullets {
    /// What a bullet of this kind counts for against the limit on live bullets.
    fn weight_of(&self, kind: &Kind) -> usize {
        Trail::capacity_for(kind.trail, self.settings.rate).max(1)
    }

    /// Queues all of a shot's bullets, or none.
    pub(super) fn shoot(
        &mut self,
        actor: &mut Actor<'_>,
        kind: KindIndex,
        shot: &Shot,
    ) -> Result<(), Problem> {
        let layout = self.lay_out(actor, kind, shot)?;
        let total = layout.count.saturating_mul(layout.layers);
        let (weight, threads) =
            (self.weight_of(self.library.kind(kind)), self.library.kind(kind).threads.len());
        let spent = &mut self.scratch.spent;
        let (weight, threads) = (weight.saturating_mul(total), threads.saturating_mul(total));
        spent.births = spent.births.saturating_add(total);
        spent.weight = spent.weight.saturating_add(weight);
        spent.threads = spent.threads.saturating_add(threads);
        if spent.births > self.limits.births {
            return Err(Problem::TooManyBirths);
        }
        if self.census.weight.saturating_add(weight) > self.limits.live {
            return Err(Problem::TooManyBullets);
        }
        self.check_threads(threads)?;
        self.spend(total)?;

        let (queued, own_place, previous) =
            (self.scratch.births.len(), actor.place, actor.previous);
        let mut last = previous;
        let result = (0..total).try_for_each(|place| {
            (actor.place, actor.previous) = (place as u32, previous);
            let birth = self.conceive(actor, kind, shot, &layout, place)?;
            last = if place == 0 { actor.previous } else { last };
            self.scratch.births.push(birth);
            Ok(())
        });
        (actor.place, actor.previous) = (own_place, last);
        result.inspect_err(|_| self.scratch.births.truncate(queued))?;
        self.census.weight += weight;
        self.scratch.unborn_threads += threads;
        for _ in 0..total {
            self.library.hold(kind.slot());
            if let Some(parent) = actor.as_parent.filter(|_| shot.link) {
                self.add_child(parent);
            }
        }
        Ok(())
    }

    pub(super) fn check_threads(&self, more: usize) -> Result<(), Problem> {
        let all = (self.threads.len() + self.scratch.unborn_threads).saturating_add(more);
        match more > 0 && all > self.limits.live.saturating_mul(THREADS_PER_BULLET) {
            true => Err(Problem::TooManyThreads),
            false => Ok(()),
        }
    }

    fn lay_out(
        &mut self,
        actor: &mut Actor<'_>,
        kind: KindIndex,
        shot: &Shot,
    ) -> Result<Layout, Problem> {
        let mut optional = |number: &Option<Number>| {
            number.as_ref().map(|number| self.evaluate(actor, number)).transpose()
        };
        let count = optional(&shot.count)?.map_or(1, |count| count as usize);
        let layers = optional(&shot.layers)?.map_or(1, |layers| layers as usize);
        let (first, gap) = match optional(&shot.arc)? {
            Some(arc) if count > 1 => (-arc / 2.0, arc / (count - 1) as f64),
            _ => (0.0, 360.0 / count.max(1) as f64),
        };
        let direction = match (&shot.direction, self.library.kind(kind).direction) {
            (Some(value), _) if value.1.uses(Variable::Place) => {
                self.spend(value.1.cost()).map(|()| None)?
            }
            (Some(value), _) => Some(self.resolve(actor, DIRECTION, value, 0.0)?),
            (None, Some(direction)) => Some(direction),
            (None, None) => Some(self.aim(actor)),
        };
        Ok(Layout { count, layers, first, gap, direction })
    }

    /// Works out one bullet of a shot. The first leaves its direction and speed as the actor's previous.
    #[inline]
    fn conceive(
        &mut self,
        actor: &mut Actor<'_>,
        kind: KindIndex,
        shot: &Shot,
        layout: &Layout,
        place: usize,
    ) -> Result<Birth, Problem> {
        let direction = match (layout.direction, &shot.direction) {
            (None, Some(value)) => self.resolve(actor, DIRECTION, value, 0.0)?,
            (direction, _) => direction.unwrap_or_default(),
        };
        let fastest = match (&shot.speed, self.library.kind(kind)) {
            (Some(value), _) => self.resolve(actor, Channel::Speed, value, 0.0)?,
            (None, kind) if kind.is_emitter || kind.length > 0.0 => 0.0,
            (None, _) => DEFAULT_SPEED,
        };
        let (layer, in_layer) = match place < layout.count {
            true => (0, place),
            false => (place / layout.count, place % layout.count),
        };
        let mut speed = fastest;
        if layer > 0 {
            let slowest = shot.slowest.as_ref().map(|number| self.evaluate(actor, number));
            let share = layer as f64 / (layout.layers - 1) as f64;
            speed = fastest * (1.0 - share) + slowest.unwrap_or(Ok(fastest / 2.0))? * share;
        }
        let angle =
            Angle::from_degrees(finite(direction + layout.first + layout.gap * in_layer as f64)?);
        let mut pixels = |number| Ok((self.evaluate(actor, number)? as f32).clamp(-FAR, FAR));
        let offset = match &shot.offset {
            None => Vec2::ZERO,
            Some(Offset::Along(distance)) => angle.unit() * pixels(distance)?,
            Some(Offset::By([x, y])) => Vec2::new(pixels(x)?, pixels(y)?),
        };
        let args = match &shot.args {
            Some(numbers) => self.evaluate_args(actor, numbers)?,
            None => actor.args,
        };
        if place == 0 {
            actor.previous = Previous { direction: Some(reduced(direction)), speed: Some(fastest) };
        }
        let pose = Pose { position: actor.motion.position, angle: actor.motion.angle };
        let position = pose.position + offset;
        Ok(Birth {
            kind,
            position,
            angle,
            is_full_turn: is_full_turn(direction),
            speed,
            place: place as u32,
            seed: next_random(&mut actor.seed),
            owner: actor.owner,
            source: actor.source,
            args,
            link: actor
                .as_parent
                .filter(|_| shot.link)
                .map(|parent| Link::new(parent, pose, position)),
        })
    }

    /// Gives the queued births their rows.
    pub(super) fn deliver(&mut self) {
        let mut births = std::mem::take(&mut self.scratch.births);
        for alike in births.chunk_by(|a, b| a.kind == b.kind) {
            let index = alike[0].kind;
            let (program, kind) = (&self.library.program(index.slot()).0, self.library.kind(index));
            let (mut rates, fixed) =
                (Motion::new(Vec2::ZERO, Angle(0), 0.0), &program.fixed_rates[index.index()]);
            for &(channel, value) in fixed.iter().flatten() {
                rates.set(channel, value, self.settings.rate);
            }
            let acts = kind.is_emitter || (fixed.is_none() && !kind.threads.is_empty());
            let wake = if acts { self.steps + 1 } else { self.end_of_life_from(kind, self.steps) };
            self.fired += if kind.is_emitter || kind.is_players { 0 } else { alike.len() as u64 };
            let shape = self.shape_of(index);
            for birth in alike {
                let row = self.add_row(birth, rates, shape);
                if acts {
                    self.start_threads(row, index, &birth.args);
                }
                self.rows.set_wake(row, self.steps, wake);
            }
        }
        births.clear();
        (self.scratch.births, self.scratch.unborn_threads) = (births, 0);
    }

    #[inline]
    fn add_row(&mut self, birth: &Birth, rates: Motion, shape: Shape) -> usize {
        let mut motion = Motion { position: birth.position, angle: birth.angle, ..rates };
        motion.set(Channel::Speed, birth.speed, self.settings.rate);
        let mut link = List::EMPTY;
        if let Some(mut new_link) = birth.link {
            // Its parent has moved since it fired.
            if let Some(pose) = self.pose_of(new_link.parent) {
                new_link.carry(&mut motion, Vec2::ZERO, pose);
            }
            self.links.push(&mut link, new_link);
        }
        self.last_id += 1;
        let record = Record {
            owner: birth.owner,
            source: birth.source,
            seed: birth.seed,
            born: self.steps,
            changed: self.steps,
            place: birth.place,
            last_angle: motion.angle,
            is_full_turn: birth.is_full_turn,
            link,
            ..Record::default()
        };
        let row = self.rows.push(BulletId(self.last_id), birth.kind, record);
        self.rows.set_motion(row, &motion);
        self.give_shape(row, shape, birth.link.is_some());
        if shape.trail > 0 {
            self.trails.extend(&mut self.rows.records[row].trail, motion.position);
        }
        row
    }

    /// The step at whose start a bullet's life is over.
    #[inline]
    pub(super) fn end_of_life(&self, row: usize) -> u64 {
        self.end_of_life_from(
            self.library.kind(self.rows.kinds[row]),
            self.rows.records[row].changed,
        )
    }

    #[inline]
    fn end_of_life_from(&self, kind: &Kind, start: u64) -> u64 {
        let steps = kind.life.map_or(u64::MAX, |life| self.settings.steps_in(life.into()));
        (start + 1).saturating_add(steps)
    }

    fn shape_of(&self, kind: KindIndex) -> Shape {
        let &Kind { radius, length, trail, is_emitter, is_players, .. } = self.library.kind(kind);
        let (is_laser, trail) =
            (length > 0.0 || trail > 0.0, Trail::capacity_for(trail, self.settings.rate));
        Shape { radius, trail, is_laser, is_emitter, is_players }
    }

    /// Sets up all that follows from a row's kind, apart from its weight and its hold on the program.
    pub(super) fn take_shape(&mut self, row: usize) {
        let is_linked = !self.rows.records[row].link.is_empty();
        self.rows.records[row].trail = Trail::default();
        self.give_shape(row, self.shape_of(self.rows.kinds[row]), is_linked);
    }

    /// The same for a row that has no trail yet.
    #[inline(always)]
    fn give_shape(&mut self, row: usize, shape: Shape, is_linked: bool) {
        self.census.emitters += usize::from(shape.is_emitter);
        self.census.players_shots += usize::from(shape.is_players);
        if shape.trail > 0 {
            self.rows.records[row].trail = self.trails.allocate(shape.trail);
        }
        self.rows.set_shape(row, shape.radius, shape.is_laser || shape.is_players || is_linked);
    }

    #[inline]
    fn drop_shape(&mut self, row: usize) {
        let (index, trail) = (self.rows.kinds[row], self.rows.records[row].trail);
        let kind = self.library.kind(index);
        self.census.emitters -= usize::from(kind.is_emitter);
        self.census.players_shots -= usize::from(kind.is_players);
        self.census.weight -= trail.capacity().max(1);
        self.trails.release(trail);
        self.library.release(index.slot());
    }

    /// Its delay, life, bounces and piercing start again. A trail keeps the points that still fit.
    pub(super) fn change_kind(&mut self, row: usize, kind: KindIndex) -> Result<(), Problem> {
        let (old_trail, weight) =
            (self.rows.records[row].trail, self.weight_of(self.library.kind(kind)));
        self.spend(weight)?;
        if self.census.weight - old_trail.capacity().max(1) + weight > self.limits.live {
            return Err(Problem::TooManyBullets);
        }
        let mut points = std::mem::take(&mut self.scratch.points);
        points.extend(self.trails.points(old_trail).iter().take(weight));
        points.extend(points.is_empty().then(|| self.rows.position(row)));
        self.library.hold(kind.slot());
        self.drop_shape(row);
        (self.rows.kinds[row], self.census.weight) = (kind, self.census.weight + weight);
        self.take_shape(row);
        let record = &mut self.rows.records[row];
        (record.changed, record.bounces, record.hits) = (self.steps - 1, 0, 0);
        self.trails.fill(&mut record.trail, &points);
        points.clear();
        self.scratch.points = points;
        Ok(())
    }

    #[inline]
    pub(super) fn remove(&mut self, row: usize) {
        self.end_threads(row);
        self.unlink(row);
        self.drop_shape(row);
        self.rows.remove(row);
    }

    pub(super) fn remove_where(&mut self, is_doomed: impl Fn(&Self, usize) -> bool) {
        for row in 0..self.rows.len() {
            if self.rows.is_live(row) && is_doomed(self, row) {
                self.remove(row);
            }
        }
    }
}
