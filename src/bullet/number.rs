//! The numbers in a program, which may be expressions. They are part of its encoding, so add new
//! variants last.

use serde::{Deserialize, Serialize};

/// How many values an expression may have waiting for their operators.
pub(super) const STACK_LEN: usize = 32;

/// `$1` to `$9`.
pub(crate) type Args = [f64; 9];

/// An argument that was not given is 1, as in BulletML.
pub(super) const NO_ARGS: Args = [1.0; 9];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Number {
    Fixed(f64),
    /// In postfix order.
    Expression(Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Term {
    Value(f64),
    Variable(Variable),
    Unary(Unary),
    Binary(Binary),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Variable {
    Rand,
    Rank,
    /// `$1` has the index 0.
    Arg(u8),
    /// `$i`.
    Place,
    Age,
    Speed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Unary {
    Negate,
    Sin,
    Cos,
    Truncate,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Max,
}

impl Unary {
    fn apply(self, value: f64) -> f64 {
        let radians = || Binary::Modulo.apply(value, 360.0).to_radians();
        match self {
            Self::Negate => -value,
            Self::Sin => libm::sin(radians()),
            Self::Cos => libm::cos(radians()),
            Self::Truncate => value.trunc(),
        }
    }
}

impl Binary {
    fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            // As Lua's. The time that Rust's `%` takes grows with the quotient.
            Self::Modulo => a - (a / b).floor() * b,
            Self::Max if a < b => b,
            Self::Max => a,
        }
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self::Fixed(value)
    }
}

impl Number {
    /// An expression with no variable becomes its value.
    pub fn of(terms: Vec<Term>) -> Self {
        let is_constant = !terms.iter().any(|term| matches!(term, Term::Variable(_)));
        let number = Self::Expression(terms);
        if is_constant { Self::Fixed(number.evaluate(|_| 0.0)) } else { number }
    }

    fn into_terms(self) -> Vec<Term> {
        match self {
            Self::Fixed(value) => vec![Term::Value(value)],
            Self::Expression(terms) => terms,
        }
    }

    #[must_use]
    pub fn then(self, operator: Unary) -> Self {
        Self::of([self.into_terms(), vec![Term::Unary(operator)]].concat())
    }

    #[must_use]
    pub fn with(self, operator: Binary, value: f64) -> Self {
        Self::of([self.into_terms(), vec![Term::Value(value), Term::Binary(operator)]].concat())
    }

    /// This number with a value in place of a variable.
    #[must_use]
    pub fn given(self, variable: Variable, value: f64) -> Self {
        let replace =
            |term| if term == Term::Variable(variable) { Term::Value(value) } else { term };
        Self::of(self.into_terms().into_iter().map(replace).collect())
    }

    pub fn uses(&self, variable: Variable) -> bool {
        matches!(self, Self::Expression(terms) if terms.contains(&Term::Variable(variable)))
    }

    /// The work of evaluating it.
    #[inline]
    pub fn cost(&self) -> usize {
        match self {
            Self::Fixed(_) => 0,
            Self::Expression(terms) => terms.len(),
        }
    }

    /// The stack wraps around, so terms from a forged save give some number and nothing worse.
    #[inline]
    pub fn evaluate(&self, mut read: impl FnMut(Variable) -> f64) -> f64 {
        let terms = match self {
            Self::Fixed(value) => return *value,
            Self::Expression(terms) => terms,
        };
        let (mut stack, mut len, mut top) = ([0.0; STACK_LEN], 0usize, 0.0);
        for &term in terms {
            // Only a value or a variable goes on to keep this.
            stack[len % STACK_LEN] = top;
            let below = len.wrapping_sub(1);
            (len, top) = match term {
                Term::Value(value) => (len.wrapping_add(1), value),
                Term::Variable(variable) => (len.wrapping_add(1), read(variable)),
                Term::Unary(operator) => (len, operator.apply(top)),
                Term::Binary(operator) => (below, operator.apply(stack[below % STACK_LEN], top)),
            };
        }
        top
    }
}
