//! Converts between the scripts' coordinates and Bevy's.

use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec2, Vec3};
use bevy_reflect::Reflect;
use script_host::glam::Vec2 as ScriptVec2;

/// How the scripts' world, whose y points down, lies in Bevy's, whose y points up.
#[derive(Resource, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScriptSpace {
    /// The point of the scripts' world that is at Bevy's origin. By default it is 0, 0.
    pub origin: Vec2,
    /// Bevy's units in one of the scripts' pixels. It must be above 0, and is 1 by default.
    pub scale: f32,
    /// Whether enemies and bullets are drawn between their last two ticks, as they are by default.
    pub interpolate: bool,
    /// An enemy that goes further in one tick has teleported, and is not drawn on the way. In pixels;
    /// the default is 100.
    pub max_step: f32,
}

impl Default for ScriptSpace {
    fn default() -> Self {
        Self { origin: Vec2::ZERO, scale: 1.0, interpolate: true, max_step: 100.0 }
    }
}

impl ScriptSpace {
    /// Puts the middle of a screen of this size at Bevy's origin, where a new `Camera2d` looks.
    pub fn centred(size: impl Into<Vec2>) -> Self {
        Self { origin: size.into() / 2.0, ..Self::default() }
    }

    /// Sets [`scale`](Self::scale).
    #[must_use]
    pub fn with_scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Turns [`interpolate`](Self::interpolate) off.
    #[must_use]
    pub fn without_interpolation(self) -> Self {
        Self { interpolate: false, ..self }
    }

    /// Where a point of the scripts' world is in Bevy's.
    pub fn point_to_bevy(&self, point: impl Into<[f32; 2]>) -> Vec2 {
        self.vector_to_bevy(Vec2::from(point.into()) - self.origin)
    }

    /// The same for a velocity or an offset.
    pub fn vector_to_bevy(&self, vector: impl Into<[f32; 2]>) -> Vec2 {
        let [x, y] = vector.into();
        Vec2::new(x, -y) * self.scale
    }

    /// The rotation that turns +x toward one of the scripts' angles.
    pub fn rotation_to_bevy(&self, degrees: f32) -> Quat {
        Quat::from_rotation_z(-degrees.to_radians())
    }

    /// Where a point of Bevy's world is in the scripts'.
    pub fn point_to_script(&self, point: Vec2) -> ScriptVec2 {
        self.vector_to_script(point) + ScriptVec2::from(self.origin.to_array())
    }

    /// The same for a velocity or an offset.
    pub fn vector_to_script(&self, vector: Vec2) -> ScriptVec2 {
        ScriptVec2::new(vector.x, -vector.y) / self.scale
    }

    /// The scripts' angle for a rotation about z, from -180 to 180 degrees.
    pub fn rotation_to_script(&self, rotation: Quat) -> f32 {
        -(rotation * Vec3::X).truncate().to_angle().to_degrees()
    }
}
