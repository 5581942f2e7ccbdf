//! Which parts of an entity have changed, for replication.

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Changed(u8);

impl Changed {
    /// Its position, velocity, rotation or pattern, other than by a tick's own movement.
    pub const MOTION: Self = Self(1);
    pub const HEALTH: Self = Self(2);
    pub const INFO: Self = Self(4);
    /// What it is attached to, or how.
    pub const JOINT: Self = Self(8);
    /// All that moves it from tick to tick.
    pub const DRIVE: Self = Self(Self::MOTION.0 | Self::JOINT.0);
    pub const ALL: Self = Self(15);

    pub fn has(self, part: Self) -> bool {
        self.0 & part.0 != 0
    }

    pub(super) fn add(&mut self, part: Self) {
        self.0 |= part.0;
    }
}
