//! Lua 5.4's instructions, as `lopcodes.h` lays them out.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::vm) struct Op(u8);

impl Op {
    pub const LOADK: Self = Self(3);
    pub const LFALSESKIP: Self = Self(6);
    pub const GETUPVAL: Self = Self(9);
    pub const SETUPVAL: Self = Self(10);
    pub const GETTABUP: Self = Self(11);
    pub const SETTABUP: Self = Self(15);
    pub const SETFIELD: Self = Self(18);
    pub const NEWTABLE: Self = Self(19);
    const ADDI: Self = Self(21);
    const MMBIN: Self = Self(46);
    const MMBINI: Self = Self(47);
    const MMBINK: Self = Self(48);
    pub const CLOSE: Self = Self(54);
    pub const TBC: Self = Self(55);
    pub const JMP: Self = Self(56);
    const EQ: Self = Self(57);
    const GEI: Self = Self(65);
    const TESTSET: Self = Self(67);
    pub const CALL: Self = Self(68);
    pub const TAILCALL: Self = Self(69);
    pub const RETURN: Self = Self(70);
    const RETURN1: Self = Self(72);
    pub const FORLOOP: Self = Self(73);
    pub const FORPREP: Self = Self(74);
    pub const TFORPREP: Self = Self(75);
    pub const TFORCALL: Self = Self(76);
    pub const TFORLOOP: Self = Self(77);
    pub const SETLIST: Self = Self(78);
    pub const CLOSURE: Self = Self(79);
    pub const VARARGPREP: Self = Self(81);
    const EXTRAARG: Self = Self(82);
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(in crate::vm) struct Instruction(pub u32);

/// Signed operands are stored with these added.
const SMALL_BIAS: u32 = 127;
const JUMP_BIAS: usize = (1 << 24) - 1;

impl Instruction {
    pub const CHECK_LEN: usize = 8;
    /// How much of a check is its charge, which comes before its test.
    pub const CHARGE_LEN: usize = 4;
    /// The most that one check can charge.
    pub const MAX_CHARGE: u32 = SMALL_BIAS;

    pub fn new(op: Op, a: u32, b: u32, c: u32) -> Self {
        Self(u32::from(op.0) | a << 7 | b << 16 | c << 24)
    }

    /// A jump over the next `count` instructions.
    pub fn jump(count: usize) -> Self {
        Self(u32::from(Op::JMP.0) | ((JUMP_BIAS + count) as u32) << 7)
    }

    /// `fuel = fuel - charge; if fuel < 0 then refill() end`, in a register of its own.
    pub fn check(register: u32, fuel: u32, charge: u32) -> [Self; Self::CHECK_LEN] {
        const ADD_EVENT: u32 = 6;
        let minus_charge = SMALL_BIAS - charge.min(Self::MAX_CHARGE);
        [
            Self::new(Op::GETUPVAL, register, fuel, 0),
            Self::new(Op::ADDI, register, register, minus_charge),
            Self::new(Op::MMBINI, register, minus_charge, ADD_EVENT),
            Self::new(Op::SETUPVAL, register, fuel, 0),
            Self::new(Op::GEI, register, SMALL_BIAS, 0).with_flag(),
            Self::jump(2),
            Self::new(Op::GETUPVAL, register, fuel + 1, 0),
            Self::new(Op::CALL, register, 1, 1),
        ]
    }

    pub fn op(self) -> Op {
        Op(self.0 as u8 & 0x7f)
    }

    /// The register that it works on.
    pub fn a(self) -> u8 {
        (self.0 >> 7) as u8
    }

    pub fn b(self) -> u8 {
        (self.0 >> 16) as u8
    }

    pub fn c(self) -> u8 {
        (self.0 >> 24) as u8
    }

    /// The wide operand, which takes the place of `b` and `c`.
    pub fn bx(self) -> usize {
        (self.0 >> 15) as usize
    }

    /// With its flag set, which has a test pass on true and a return close its variables.
    pub fn with_flag(self) -> Self {
        Self(self.0 | 1 << 15)
    }

    pub fn with_a(self, a: u8) -> Self {
        Self(self.0 & !(0xff << 7) | u32::from(a) << 7)
    }

    pub fn with_b(self, b: u8) -> Self {
        Self(self.0 & !(0xff << 16) | u32::from(b) << 16)
    }

    /// Whether it decides if the jump after it is taken.
    pub fn is_test(self) -> bool {
        (Op::EQ..=Op::TESTSET).contains(&self.op())
    }

    pub fn is_return(self) -> bool {
        (Op::RETURN..=Op::RETURN1).contains(&self.op())
    }

    /// Whether Lua runs it as part of the one before, and so does not count it.
    pub fn is_part_of(self, previous: Self) -> bool {
        let is_suffix = matches!(self.op(), Op::EXTRAARG | Op::TFORLOOP);
        is_suffix || previous.is_test() || (Op::MMBIN..=Op::MMBINK).contains(&self.op())
    }

    /// Whether nothing may come between `previous` and it.
    pub fn must_follow(self, previous: Self) -> bool {
        let takes_open_list = self.b() == 0
            && matches!(self.op(), Op::CALL | Op::TAILCALL | Op::RETURN | Op::SETLIST);
        // `pairs` looks for this pair to learn that a loop has called it.
        let starts_loop = previous.op() == Op::CALL && self.op() == Op::TFORPREP;
        self.is_part_of(previous)
            || takes_open_list
            || starts_loop
            || previous.op() == Op::LFALSESKIP
    }

    /// The instruction that it names, if it is at `pc`: a jump's target, a loop's first, or for a
    /// loop's preparation, its `FORLOOP` or `TFORCALL`.
    pub fn target(self, pc: usize) -> Option<usize> {
        let distance = self.bx();
        match self.op() {
            Op::JMP => Some(pc + 1 + (self.0 >> 7) as usize - JUMP_BIAS),
            Op::FORPREP | Op::TFORPREP => Some(pc + 1 + distance),
            Op::FORLOOP | Op::TFORLOOP => Some(pc + 1 - distance),
            _ => None,
        }
    }

    /// The inverse of [`Self::target`]. None if that is too far away.
    pub fn with_target(self, pc: usize, target: usize) -> Option<Self> {
        let (shift, operand) = match self.op() {
            Op::JMP => (7, (JUMP_BIAS + target).checked_sub(pc + 1)?),
            _ => (15, target.abs_diff(pc + 1)),
        };
        let operand = u32::try_from(operand).ok()?.checked_mul(1 << shift)?;
        Some(Self(self.0 & ((1 << shift) - 1) | operand))
    }
}
