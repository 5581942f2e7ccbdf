//! Reads expressions such as `40 + 80 * $rand`.

use super::number::{Binary, Number, STACK_LEN, Term, Unary, Variable};
use crate::types::suggest;

const MAX_TERMS: usize = 1024;
/// Each level of brackets can leave a sum and a product waiting.
const MAX_DEPTH: usize = STACK_LEN / 2 - 2;

const VARIABLES: [(&str, Variable); 5] = [
    ("$rand", Variable::Rand),
    ("$rank", Variable::Rank),
    ("$i", Variable::Place),
    ("$age", Variable::Age),
    ("$speed", Variable::Speed),
];

struct Parser<'a> {
    rest: &'a str,
    terms: Vec<Term>,
    depth: usize,
}

impl Number {
    /// An error is a whole sentence, which quotes the text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text, terms: Vec::new(), depth: 0 };
        let result = parser.sum().and_then(|()| match parser.rest.trim_start() {
            "" => Ok(Self::of(std::mem::take(&mut parser.terms))),
            _ => Err(parser.expected("an operator")),
        });
        let result = result.and_then(|number| match number {
            Self::Fixed(value) if !value.is_finite() => Err(format!("it comes to {value}")),
            number => Ok(number),
        });
        result.map_err(|why| format!("in the expression {}, {why}", excerpt(text.trim(), 60)))
    }
}

fn excerpt(text: &str, len: usize) -> String {
    match text.char_indices().nth(len) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

impl<'a> Parser<'a> {
    fn eat(&mut self, sign: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|next| !wanted(next)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim_start() {
            "" => format!("{what} is missing at the end"),
            rest => format!("expected {what} at {}", excerpt(rest, 12)),
        }
    }

    fn add(&mut self, term: Term) -> Result<(), String> {
        self.terms.push(term);
        match self.terms.len() > MAX_TERMS {
            true => Err(format!("there are more than {MAX_TERMS} numbers and operators")),
            false => Ok(()),
        }
    }

    fn chain(
        &mut self,
        operators: &[(char, Binary)],
        operand: fn(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        operand(self)?;
        while let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.eat(*sign)) {
            operand(self)?;
            self.add(Term::Binary(operator))?;
        }
        Ok(())
    }

    fn sum(&mut self) -> Result<(), String> {
        self.chain(&[('+', Binary::Add), ('-', Binary::Subtract)], Self::product)
    }

    fn product(&mut self) -> Result<(), String> {
        let operators = [('*', Binary::Multiply), ('/', Binary::Divide), ('%', Binary::Modulo)];
        self.chain(&operators, Self::signed)
    }

    fn signed(&mut self) -> Result<(), String> {
        let signs = self.take_while(|next| matches!(next, '+' | '-') || next.is_whitespace());
        self.operand()?;
        match signs.matches('-').count() % 2 {
            0 => Ok(()),
            _ => self.add(Term::Unary(Unary::Negate)),
        }
    }

    fn operand(&mut self) -> Result<(), String> {
        match self.rest.chars().next() {
            Some('(') => self.bracketed(),
            Some('0'..='9' | '.') => self.literal(),
            Some(first) if first == '$' || first.is_alphabetic() => self.name(),
            _ => Err(self.expected("a number")),
        }
    }

    fn bracketed(&mut self) -> Result<(), String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("brackets nest more than {MAX_DEPTH} deep"));
        }
        self.eat('(').then_some(()).ok_or_else(|| self.expected("`(`"))?;
        self.sum()?;
        self.depth -= 1;
        self.eat(')').then_some(()).ok_or_else(|| self.expected("`)`"))
    }

    fn literal(&mut self) -> Result<(), String> {
        let start = self.rest;
        self.take_while(|next| next.is_ascii_digit() || next == '.');
        if let Some(exponent) = self.rest.strip_prefix(['e', 'E']) {
            self.rest = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            self.take_while(|next| next.is_ascii_digit());
        }
        let text = &start[..start.len() - self.rest.len()];
        let value = text.parse().map_err(|_| format!("{} is no number", excerpt(text, 20)))?;
        self.add(Term::Value(value))
    }

    fn name(&mut self) -> Result<(), String> {
        let name = self.take_while(|next| next == '$' || next == '_' || next.is_alphanumeric());
        let term = match (name.as_bytes(), VARIABLES.iter().find(|(known, _)| *known == name)) {
            (_, Some(&(_, variable))) => Term::Variable(variable),
            (&[b'$', digit @ b'1'..=b'9'], _) => Term::Variable(Variable::Arg(digit - b'1')),
            (b"sin", _) => self.bracketed().map(|()| Term::Unary(Unary::Sin))?,
            (b"cos", _) => self.bracketed().map(|()| Term::Unary(Unary::Cos))?,
            _ => {
                let names = VARIABLES.map(|(name, _)| name);
                let mut hint = suggest::hint(name, names.into_iter().chain(["sin", "cos"]));
                if hint.is_empty() {
                    hint = format!("; there are {}, $1 to $9, sin and cos", names.join(", "));
                }
                return Err(format!("{} is unknown{hint}", excerpt(name, 20)));
            }
        };
        self.add(term)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn value(text: &str) -> f64 {
        Number::parse(text).unwrap().evaluate(|variable| match variable {
            Variable::Arg(index) => f64::from(index) + 1.0,
            _ => 0.25,
        })
    }

    #[test]
    fn operators_bind_as_in_lua() {
        for (text, expected) in [
            ("1 + 2 * 3", 7.0),
            ("(1 + 2) * 3", 9.0),
            ("8 - 3 - 2", 3.0),
            ("8 / 4 / 2", 1.0),
            ("-7 % 3", 2.0),
            ("+1e2 - -(-2)", 98.0),
            (".5 + 5. + 2E-1", 5.7),
            ("$3 *\r\n\t-$rand", -0.75),
            ("sin(90) + cos (720 * $1)", 2.0),
        ] {
            assert_eq!(value(text), expected, "{text}");
        }
    }

    #[test]
    fn the_deepest_expression_fits_the_stack() {
        let nested =
            |depth| format!("{}$1 + $1 * $1{}", "$1 + $1 * (".repeat(depth), ")".repeat(depth));
        assert_eq!(value(&nested(MAX_DEPTH)), MAX_DEPTH as f64 + 2.0);
        assert!(Number::parse(&nested(MAX_DEPTH + 1)).unwrap_err().contains("nest"));
    }

    #[test]
    fn an_error_says_what_is_wrong_and_where() {
        for (text, expected) in [
            ("", "a number is missing at the end"),
            ("1 2", "expected an operator at \"2\""),
            ("(1", "`)` is missing at the end"),
            ("1.2.3", "\"1.2.3\" is no number"),
            ("rand", "did you mean \"$rand\"?"),
            ("$10", "\"$10\" is unknown"),
            ("1 / 0", "it comes to inf"),
        ] {
            let error = Number::parse(text).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }

    proptest! {
        #[test]
        fn any_text_is_read_or_quoted_in_an_error(text in r"([-+*/%(). e0-9é$]|\$rand|\$2|sin){0,24}") {
            match Number::parse(&text) {
                Ok(_) => prop_assert_eq!(value(&text).to_bits(), value(&format!("( {text} )")).to_bits()),
                Err(error) => prop_assert!(error.starts_with("in the expression \"")),
            }
        }
    }
}
