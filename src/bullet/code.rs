//! What Lua's step lists, JSON kinds and BulletML all compile to.
//!
//! Saves hold these types in postcard's encoding, so the order of their fields and variants is a format.
//! Add new variants last; any other change needs a new [`VERSION`], and an upgrade from this one.
//! Units are pixels, seconds and degrees.

use serde::{Deserialize, Serialize};

use super::number::Number;
use crate::types::easing::Easing;
use crate::{Json, Name};

pub(super) const VERSION: u8 = 1;

/// An index into [`Code::ops`].
pub(crate) type Address = u32;

/// Some kinds, and the steps that they run. Firing it fires the first kind.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Code {
    pub kinds: Vec<Kind>,
    pub ops: Vec<Op>,
    /// Where each run of ops was written, in order of address.
    pub places: Vec<Place>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Place {
    pub start: Address,
    pub file: Name,
    pub line: Option<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Kind {
    /// A digest of its keys and steps, or of its file's path, by which a selector knows it in any program.
    pub identity: u64,
    pub is_emitter: bool,
    pub sprite: Option<Name>,
    pub colour: Option<Name>,
    pub radius: f32,
    pub length: f32,
    pub trail: f32,
    pub delay: f32,
    pub life: Option<f32>,
    pub edge: Edge,
    /// None is without limit.
    pub bounces: Option<u32>,
    pub is_players: bool,
    pub damage: f32,
    /// How many targets it passes through. None is without limit.
    pub pierce: Option<u32>,
    pub is_immune: bool,
    pub tag: Option<Name>,
    pub data: Json,
    /// Its direction if a shot gives none. Without one, it is aimed.
    pub direction: Option<f64>,
    /// Where each of its threads starts.
    pub threads: Vec<Address>,
}

/// What a bullet does at the bounds.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Edge {
    #[default]
    Remove,
    Keep,
    Bounce,
    Wrap,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Op {
    /// Adds seconds to the thread's clock.
    Wait(Number),
    /// Starts a loop, or goes to `end` if it has no rounds.
    Repeat {
        times: Number,
        end: Address,
    },
    /// Goes back to this address if the innermost loop has a round left.
    Again(Address),
    Call {
        to: Address,
        args: Vec<Number>,
    },
    Return,
    /// Ends the thread's turn in this step, without adding to its clock.
    Yield,
    /// Removes the bullet once its threads have had their turns.
    Vanish,
    Signal(Name),
    Unlink,
    /// Takes on the kind with this index, apart from its steps.
    Become(u32),
    /// Sets the previous direction, which [`Basis::Previous`] adds to.
    RememberDirection(Value),
    RememberSpeed(Value),
    Change(Box<Change>),
    /// Turns toward the nearest player's bearing plus `aim`, by at most `limit` degrees a second.
    Home {
        aim: Number,
        limit: Number,
        over: Option<Number>,
    },
    Fire(u32, Box<Shot>),
}

/// A direction, speed or rate, and what it is measured from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Value(pub Basis, pub Number);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Basis {
    Zero,
    /// The nearest player's bearing.
    Aim,
    /// The bullet's own value.
    Own,
    /// The value of the thread's last shot. If there was none, a direction is aimed, with nothing added.
    Previous,
    /// The bullet's own value, plus the number for each second that a change takes.
    PerSecond,
    /// The value of the thread's last shot. If there was none, the result is this.
    PreviousOr(f64),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Change {
    pub channel: Channel,
    pub to: Value,
    /// None is at once.
    pub over: Option<Number>,
    pub easing: Easing,
}

/// One of a bullet's numbers that a program can change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Channel {
    /// Half a turn goes the way that passes through this direction.
    Direction(f32),
    Speed,
    Accel,
    Turn,
    Keep,
    GravityX,
    GravityY,
    /// The part of the drift that lies along this direction.
    Drift(f32),
}

impl Channel {
    /// On screen, where y grows downward.
    pub const UP: f32 = -90.0;

    pub(super) fn overlaps(self, other: Self) -> bool {
        self == other || matches!((self, other), (Self::Direction(_), Self::Direction(_)))
    }
}

/// How some bullets leave their shooter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shot {
    pub direction: Option<Value>,
    pub speed: Option<Value>,
    pub count: Option<Number>,
    /// From the first bullet to the last. None is a ring.
    pub arc: Option<Number>,
    pub layers: Option<Number>,
    /// The speed of the last layer. None is half that of the first.
    pub slowest: Option<Number>,
    pub offset: Option<Offset>,
    pub link: bool,
    /// None passes on the shooter's.
    pub args: Option<Vec<Number>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Offset {
    /// In each bullet's own direction.
    Along(Number),
    By([Number; 2]),
}

impl Code {
    /// The address that the next op will have.
    pub fn here(&self) -> Address {
        self.ops.len() as Address
    }

    /// Says where the ops that follow were written.
    pub fn mark(&mut self, file: &Name, line: Option<u32>) {
        self.places.push(Place { start: self.here(), file: file.clone(), line });
    }

    /// Adds a loop around the ops that `body` adds.
    pub fn repeat<T, E>(
        compiler: &mut T,
        times: Number,
        body: impl FnOnce(&mut T) -> Result<(), E>,
    ) -> Result<(), E>
    where
        T: AsMut<Self>,
    {
        let start = compiler.as_mut().here();
        compiler.as_mut().ops.push(Op::Return);
        body(compiler)?;
        let code = compiler.as_mut();
        code.ops.push(Op::Again(start + 1));
        code.ops[start as usize] = Op::Repeat { times, end: code.here() };
        Ok(())
    }

    /// Adds a copy of other code, and gives the index that its first kind has here.
    pub fn append(&mut self, other: &Self) -> u32 {
        let (first_kind, first_op) = (self.kinds.len() as u32, self.here());
        let moved = |address: &mut Address| *address = address.saturating_add(first_op);
        let Self { mut kinds, mut ops, mut places } = other.clone();
        kinds.iter_mut().flat_map(|kind| &mut kind.threads).for_each(moved);
        places.iter_mut().for_each(|place| moved(&mut place.start));
        for op in &mut ops {
            match op {
                Op::Repeat { end: to, .. } | Op::Again(to) | Op::Call { to, .. } => moved(to),
                Op::Become(kind) | Op::Fire(kind, _) => *kind += first_kind,
                _ => {}
            }
        }
        self.kinds.append(&mut kinds);
        self.ops.append(&mut ops);
        self.places.append(&mut places);
        first_kind
    }
}
