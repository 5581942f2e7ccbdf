//! The native bullets, ready to draw.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_math::{Quat, Vec2};
use bevy_time::{Fixed, Time};
use script_host::Bullet;

use crate::transforms::HasTicked;
use crate::{Host, ScriptSpace};

/// The native bullets in flight, for a system that draws them. A bullet is no entity.
#[derive(SystemParam)]
pub struct ScriptBullets<'w> {
    host: Option<Res<'w, Host>>,
    space: Res<'w, ScriptSpace>,
    time: Option<Res<'w, Time<Fixed>>>,
    has_ticked: Res<'w, HasTicked>,
}

/// A bullet in Bevy's coordinates, at the same moment as the enemies' `Transform`s.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DrawnBullet<'a> {
    /// Its id, age and kind, which has its sprite, colour and size.
    pub bullet: Bullet<'a>,
    /// Where it is. A straight laser starts here.
    pub position: Vec2,
    /// It turns +x to the bullet's direction.
    pub rotation: Quat,
}

impl ScriptBullets<'_> {
    /// The bullets of both teams, oldest first. There are none until there is a [`Host`].
    pub fn iter(&self) -> impl Iterator<Item = DrawnBullet<'_>> {
        let time = self.time.as_ref().filter(|_| self.space.interpolate && self.has_ticked.0);
        let delay = time.map(|time| time.timestep().saturating_sub(time.overstep()).as_secs_f32());
        self.host.iter().map(|host| host.0.bullets()).flat_map(move |bullets| {
            let lead = delay.map_or(0.0, |delay| bullets.lag() - delay);
            bullets.iter().map(move |bullet| {
                // None is drawn behind the place where it was fired.
                let position = bullet.position() + bullet.velocity() * lead.max(-bullet.age());
                DrawnBullet {
                    bullet,
                    position: self.space.point_to_bevy(position),
                    rotation: self.space.rotation_to_bevy(bullet.angle()),
                }
            })
        })
    }

    /// The points of a curved laser, from its head back. Any other bullet has none.
    pub fn trail(&self, drawn: &DrawnBullet<'_>) -> Vec<Vec2> {
        drawn.bullet.trail().iter().map(|&point| self.space.point_to_bevy(point)).collect()
    }
}
