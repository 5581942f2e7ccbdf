//! Movement and other change over time.

use glam::{DVec2, Vec2};

use super::table::Wait;
use super::waits;
use crate::content::assets::Cursor;
use crate::content::level::PatternParams;
use crate::scripting::bind::{Payload, Target, declare, mismatch, quota, scripted};
use crate::scripting::runtime::Cx;
use crate::types::easing::Easing;
use crate::vm::{Raise, RegistryRef, Returned, Stack, Value, fail};
use crate::{EntityId, PatternKind, PatternMovement};

declare! {
    pub(super) static FUNCTIONS;

    /// Moves an entity to a point, and waits until it is there and at rest. It sets only the
    /// velocity, and takes over from any pattern. Gives false if something has kept the entity from
    /// arriving in time.
    @step
    fn move_to(cx, entity: Target, x: f32, y: f32, seconds: f64, easing: Option<Easing>) -> "boolean arrived" {
        let lag = cx.rt.world.clock.now - waits::task_time(cx)?;
        if waits::has_been_cancelled(cx) {
            return cx.suspend(());
        }
        scripted::sync(cx, entity.0)?;
        let slot = entity.slot(cx)?;
        cx.rt.world.entities.set_pattern(slot, None);
        let from = cx.rt.world.entities.state(slot).position.as_dvec2() - cx.rt.world.scroll_of(entity.0).as_dvec2();
        let mut moving = MoveTo {
            entity: entity.0,
            from,
            aim: from,
            to: Vec2::new(x, y),
            seconds: seconds.max(0.0),
            easing: easing.unwrap_or(Easing::LINEAR),
            elapsed: lag.max(0.0),
            is_over: false,
            was_held_back: false,
            is_there: false,
        };
        if cx.rt.world.is_before_movement {
            moving.advance(cx)?;
        }
        waits::pause_for_ticks(cx, |_| Wait::MoveTo(moving))
    }

    /// Changes the number `object[key]` to `to` over time, and waits until it is there.
    @step
    fn tween(cx, object: Value, key: Value, to: f64, seconds: f64, easing: Option<Easing>) {
        waits::task_time(cx)?;
        if !matches!(object, Value::Table(_) | Value::Userdata(_)) {
            return Err(declare::name_parameter(mismatch(cx, "a table", object), "object"));
        }
        let start = cx.index(object, key)?;
        let Some(from) = start.number() else {
            fail!("the field {} must hold a number, but holds {}", cx.describe(key), cx.describe(start));
        };
        if seconds <= 0.0 {
            return cx.assign(object, key, to).and_then(|()| waits::return_unless_cancelled(cx, ()));
        }
        let easing = easing.unwrap_or(Easing::LINEAR);
        waits::pause_for_ticks(cx, |cx| {
            Wait::Tween(Tween { object: cx.create_ref(object), key: cx.create_ref(key), from, to, seconds, easing })
        })
    }

    /// The value of an easing curve at `t`, from 0 to 1.
    fn ease(cx, easing: Easing, t: f64) -> "number" {
        cx.give(easing.at(t))
    }

    /// Hands an entity's movement to a native pattern. `params` has the keys of a level's
    /// `pattern_params`.
    @step
    fn set_pattern(cx, entity: Target, name: &str, params: Payload) {
        let pattern = PatternMovement::new(PatternKind::from_name(name)?);
        let pattern = PatternParams::read(Cursor::bare("`params`", &params.json))?.apply(pattern);
        pattern.validate()?;
        quota::spend(cx, 1, params.weight)?;
        scripted::sync(cx, entity.0)?;
        let (slot, world) = (entity.slot(cx)?, &mut cx.rt.world);
        // Waypoints stay with the entity, as its params do.
        world.entities.raise_weight(slot, (pattern.waypoints.len() * size_of::<Vec2>()) as u32);
        world.entities.set_pattern(slot, Some(pattern));
        Ok(Returned::NOTHING)
    }

    /// Takes an entity's movement back from its pattern, and stops it.
    @step
    fn clear_pattern(cx, entity: Target) {
        let slot = entity.slot(cx)?;
        cx.rt.world.entities.set_pattern(slot, None);
        set_velocity_now(cx, entity.0, Vec2::ZERO)?;
        Ok(Returned::NOTHING)
    }
}

/// A `move_to` under way. For an entity that follows the bounds, its points are on the screen.
#[derive(Clone)]
pub(crate) struct MoveTo {
    pub entity: EntityId,
    pub from: DVec2,
    pub to: Vec2,
    pub seconds: f64,
    pub easing: Easing,
    /// The seconds that will have passed after this tick's movement, and the curve's point then.
    pub elapsed: f64,
    pub aim: DVec2,
    /// Whether the last velocity has been set.
    pub is_over: bool,
    /// Whether the entity was off the curve in the last tick.
    pub was_held_back: bool,
    /// Whether the move ended at its goal.
    pub is_there: bool,
}

impl MoveTo {
    /// How many times the curve's speed an entity may take to catch up with it.
    const CATCH_UP: f64 = 1.25;
    /// The distance from its goal, in pixels, at which an entity has arrived.
    const NEAR: f32 = 1.0;

    /// Whether its numbers are in the range that a script can bring about.
    pub fn is_sound(&self) -> bool {
        let is_near = |point: DVec2| point.abs().cmplt(DVec2::splat(1e40)).all();
        let is_time = |seconds| (0.0..=f64::MAX).contains(seconds);
        is_near(self.from)
            && is_near(self.aim)
            && self.to.is_finite()
            && is_time(&self.seconds)
            && is_time(&self.elapsed)
    }

    /// Sets this tick's velocity, or gives the time at which the move ended.
    pub fn advance(&mut self, cx: &mut Cx<'_>) -> Result<Option<f64>, Raise> {
        scripted::sync(cx, self.entity)?;
        let scroll = cx.rt.world.scroll_of(self.entity);
        let (clock, entities) = (cx.rt.world.clock, &mut cx.rt.world.entities);
        let Some(slot) = entities.slot(self.entity) else { return Ok(Some(clock.now)) };
        let (position, dt) = (
            (entities.state(slot).position - scroll).clamp(Vec2::MIN, Vec2::MAX),
            f64::from(clock.dt),
        );
        if self.is_over {
            // Adding velocity to position can miss by a rounding error.
            if position.distance(self.to) < 0.01 && cx.rt.config.integrate {
                let goal = if scroll == Vec2::ZERO { self.to } else { self.to + scroll };
                entities.set_position(slot, goal.clamp(Vec2::MIN, Vec2::MAX));
            }
            self.is_there = position.distance(self.to) <= Self::NEAR;
            return Ok(Some(clock.now - (self.elapsed - self.seconds).max(0.0)));
        }
        self.elapsed += dt;
        self.is_over = self.elapsed + dt * 1e-3 >= self.seconds;
        let progress = if self.is_over { 1.0 } else { self.easing.at(self.elapsed / self.seconds) };
        let step = self.step_toward(progress, position.as_dvec2(), dt, cx.rt.config.integrate);
        set_velocity_now(cx, self.entity, (step / dt).as_vec2().clamp(Vec2::MIN, Vec2::MAX))?;
        Ok(None)
    }

    /// This tick's displacement toward the curve. An entity that a wall holds back keeps near the
    /// curve's speed. Where the host moves it, a single push is made up for at once.
    fn step_toward(&mut self, progress: f64, position: DVec2, dt: f64, integrate: bool) -> DVec2 {
        let (to, last_aim) = (self.to.as_dvec2(), self.aim);
        self.aim = self.from.lerp(to, progress);
        let is_held_back = position.distance(last_aim) > f64::from(Self::NEAR) / 10.0;
        let was_held_back = std::mem::replace(&mut self.was_held_back, is_held_back);
        if !is_held_back || (integrate && !was_held_back) {
            return self.aim - position;
        }
        let mean_step = self.from.distance(to) * dt / self.seconds.max(dt);
        let curve_step = self.aim.distance(last_aim).max(mean_step);
        (self.aim - position).clamp_length_max(curve_step * Self::CATCH_UP)
    }

    /// Zeroes the entity's velocity, whether the move finished or was cancelled.
    pub fn stop(self, cx: &mut Cx<'_>) {
        if let Some(slot) = cx.rt.world.entities.slot(self.entity) {
            cx.rt.world.entities.set_velocity(slot, Vec2::ZERO);
            scripted::refresh_fields(cx, self.entity);
        }
    }
}

/// A `tween` under way.
#[derive(Clone)]
pub(crate) struct Tween {
    pub object: RegistryRef,
    pub key: RegistryRef,
    pub from: f64,
    pub to: f64,
    pub seconds: f64,
    pub easing: Easing,
}

impl Tween {
    /// Sets this tick's value, and gives the time at which the tween ended if it has.
    pub fn advance(&self, cx: &mut Cx<'_>, started: f64) -> Result<Option<f64>, Raise> {
        let (clock, end) = (cx.rt.world.clock, started + self.seconds);
        let is_done = end <= clock.due_by();
        let progress = self.easing.at((clock.now - started) / self.seconds);
        let value = if is_done { self.to } else { self.from + (self.to - self.from) * progress };
        cx.assign(cx.load(&self.object), &self.key, value)?;
        Ok(is_done.then_some(end))
    }

    pub fn release(self, stack: &Stack<'_>) {
        stack.release(self.object);
        stack.release(self.key);
    }
}

/// Sets a velocity, over whatever a script has written to the entity's table so far.
fn set_velocity_now(cx: &mut Cx<'_>, id: EntityId, velocity: Vec2) -> Result<(), Raise> {
    scripted::sync(cx, id)?;
    if let Some(slot) = cx.rt.world.entities.slot(id) {
        cx.rt.world.entities.set_velocity(slot, velocity);
    }
    scripted::refresh_fields(cx, id);
    Ok(())
}
