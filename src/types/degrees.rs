//! Angles in degrees, with the same results on every platform.

use glam::DVec2;

/// The vector of length 1 at this angle. Right angles are exact.
pub(crate) fn unit(degrees: f64) -> DVec2 {
    let within_turn = degrees.rem_euclid(360.0);
    let (sin, cos) = libm::sincos((within_turn % 90.0).to_radians());
    match (within_turn / 90.0) as u8 % 4 {
        0 => DVec2::new(cos, sin),
        1 => DVec2::new(0.0 - sin, cos),
        2 => DVec2::new(-cos, 0.0 - sin),
        _ => DVec2::new(sin, -cos),
    }
}

/// The direction of a vector, from -180 to 180. That of zero is 0.
pub(crate) fn of(vector: DVec2) -> f64 {
    // Adding zero turns a negative zero into a positive one.
    libm::atan2(vector.y + 0.0, vector.x + 0.0).to_degrees()
}
