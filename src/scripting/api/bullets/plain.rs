//! Bullets that fly straight. They go to the game as actions, unless it has asked for native ones.

use glam::{DVec2, Vec2};

use crate::bullet::Order;
use crate::scripting::bind::{Payload, declare, point, quota};
use crate::scripting::runtime::Cx;
use crate::vm::{Outcome, Returned};
use crate::world::Fan;

declare! {
    pub(crate) static FUNCTIONS;

    /// Fires one bullet along `dx`, `dy`, whose length does not matter; zero means toward −x.
    /// `data` goes to the game unchanged.
    @step
    fn spawn_bullet(cx, x: f32, y: f32, dx: f64, dy: f64, speed: f32, data: Payload) {
        quota::spend_on_events(cx, 1, data.weight)?;
        let direction = point::unit(DVec2::new(dx, dy)).unwrap_or(DVec2::NEG_X);
        if cx.rt.config.native_bullets {
            let fan = Fan::circle(1, libm::atan2(direction.y, direction.x).to_degrees());
            return fire_natively(cx, Vec2::new(x, y), &fan, speed, &data);
        }
        let velocity = (direction * f64::from(speed)).as_vec2();
        cx.rt.world.shoot(cx.rt.world.emitter(), Vec2::new(x, y), velocity, data.json);
        Ok(Returned::NOTHING)
    }

    /// Fires a fan of bullets. It is `arc` degrees wide, or has 15° between neighbours, and is
    /// centred on `angle`, or on the nearest player, or on −x when there is none.
    @step
    fn spawn_bullet_spread(
        cx, x: f32, y: f32, count: usize, speed: f32, arc: Option<f32>, angle: Option<f64>, data: Payload,
    ) {
        let origin = Vec2::new(x, y);
        let angle = angle.unwrap_or_else(|| Fan::aim(&cx.rt.world.players, origin));
        fire(cx, origin, Fan::spread(count, angle, arc.map(f64::from)), speed, data)
    }

    /// Fires a ring of evenly spaced bullets, the first at `angle` degrees, or at 0°.
    @step
    fn spawn_bullet_circle(
        cx, x: f32, y: f32, count: usize, speed: f32, angle: Option<f64>, data: Payload,
    ) {
        fire(cx, Vec2::new(x, y), Fan::circle(count, angle.unwrap_or(0.0)), speed, data)
    }
}

fn fire(cx: &mut Cx<'_>, origin: Vec2, fan: Fan, speed: f32, data: Payload) -> Outcome {
    if cx.rt.config.native_bullets {
        quota::spend(cx, 0, data.weight)?;
        return fire_natively(cx, origin, &fan, speed, &data);
    }
    // The bullets share one copy of the data.
    quota::spend_on_events(cx, fan.count, data.weight)?;
    let world = &mut cx.rt.world;
    world.shoot_fan(world.emitter(), origin, fan, speed, &data.json);
    Ok(Returned::NOTHING)
}

#[inline(never)]
fn fire_natively(cx: &mut Cx<'_>, origin: Vec2, fan: &Fan, speed: f32, data: &Payload) -> Outcome {
    let kind = cx.rt.kinds.bullets.plain(&data.json).ok_or("`data` is too large for a bullet")?;
    super::fire(
        cx,
        &kind,
        Order { shot: fan.shot(speed), position: origin.into(), ..Order::default() },
    )
}
