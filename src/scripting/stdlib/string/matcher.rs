//! Lua's patterns, matched by a loop that pays for its steps. Nothing here knows of a Lua state.
//!
//! As in Lua, a pattern is read while it is matched, so a flaw that no match reaches is no error.

use std::ops::Range;

pub(super) const MAX_CAPTURES: usize = 32;
/// Lua's limit on recursion, where the attempt itself is one level and each [`Choice`] another.
const MAX_DEPTH: usize = 200;
/// How many steps may be taken before they are charged to the budget.
const STEPS_PER_BILL: usize = 1024;
/// Plain comparison gets through this many bytes in one step.
const BYTES_PER_STEP: usize = 4;

#[derive(Debug, thiserror::Error)]
pub(super) enum MatchError {
    #[error("malformed pattern (ends with '%')")]
    TrailingEscape,
    #[error("malformed pattern (missing ']')")]
    UnclosedSet,
    #[error("malformed pattern (missing arguments to '%b')")]
    BareBalance,
    #[error("missing '[' after '%f' in pattern")]
    BareFrontier,
    #[error("invalid capture index %{0}")]
    NoSuchCapture(usize),
    #[error("invalid pattern capture")]
    UnopenedCapture,
    #[error("unfinished capture")]
    UnclosedCapture,
    #[error("too many captures")]
    TooManyCaptures,
    #[error("pattern too complex")]
    TooDeep,
    #[error("the search was not paid for")]
    Unpaid,
}

type Result<T> = std::result::Result<T, MatchError>;

/// Charges for the steps taken, and says whether the match may go on.
pub(super) type Pay<'p> = &'p dyn Fn(usize) -> bool;

#[derive(Clone, Copy)]
pub(super) enum Capture<'a> {
    Text(&'a [u8]),
    /// Counted from 1.
    Position(usize),
}

#[derive(Clone, Copy)]
enum Span {
    Open(usize),
    Closed(usize, usize),
    Position(usize),
}

/// What one byte may be.
#[derive(Clone, Copy)]
enum Class<'a> {
    Any,
    Byte(u8),
    Escape(u8),
    /// The text between the brackets.
    Set(&'a [u8]),
}

/// How far a match has got, in the subject and in the pattern.
#[derive(Clone, Copy)]
struct Place {
    subject: usize,
    pattern: usize,
}

/// What to do if the rest of the pattern fails.
enum Choice<'a> {
    /// Go on from here without the optional byte.
    Skip(Place),
    /// Give back one byte of a run, which may not end before this offset.
    Shorten(Place, usize),
    /// Take one more byte of this class.
    Lengthen(Place, Class<'a>),
    DropCapture,
    Reopen(usize, Span),
}

pub(super) struct Matcher<'a> {
    subject: &'a [u8],
    pattern: &'a [u8],
    is_anchored: bool,
    spans: [Span; MAX_CAPTURES],
    span_count: usize,
    choices: Vec<Choice<'a>>,
    unpaid_steps: usize,
}

impl<'a> Matcher<'a> {
    /// A matcher for which a leading `^` is an ordinary byte, as it is for `gmatch`.
    pub fn unanchored(subject: &'a [u8], pattern: &'a [u8]) -> Self {
        Self {
            subject,
            pattern,
            is_anchored: false,
            spans: [Span::Open(0); MAX_CAPTURES],
            span_count: 0,
            choices: Vec::new(),
            unpaid_steps: 0,
        }
    }

    pub fn new(subject: &'a [u8], pattern: &'a [u8]) -> Self {
        match pattern {
            [b'^', rest @ ..] => Self { is_anchored: true, ..Self::unanchored(subject, rest) },
            _ => Self::unanchored(subject, pattern),
        }
    }

    pub fn is_anchored(&self) -> bool {
        self.is_anchored
    }

    /// The first match from `from` on that does not end where the one before it did.
    pub fn search(
        &mut self,
        from: usize,
        last_end: Option<usize>,
        pay: Pay<'_>,
    ) -> Result<Option<Range<usize>>> {
        self.paying(pay, |matcher| {
            for start in from..=matcher.subject.len() {
                match matcher.attempt(start, pay)? {
                    Some(end) if Some(end) != last_end => return Ok(Some(start..end)),
                    _ if matcher.is_anchored => break,
                    _ => {}
                }
            }
            Ok(None)
        })
    }

    /// The first place from `from` on where the pattern stands byte for byte.
    pub fn search_plain(&mut self, from: usize, pay: Pay<'_>) -> Result<Option<Range<usize>>> {
        let (subject, wanted) = (self.subject, self.pattern);
        let Some(first) = wanted.first() else {
            return Ok(Some(from..from));
        };
        let starts = &subject[..(subject.len() + 1).saturating_sub(wanted.len())];
        self.paying(pay, |matcher| {
            let mut start = from;
            while let Some(rest) = starts.get(start..) {
                let skipped = rest.iter().position(|byte| byte == first);
                matcher.step(skipped.unwrap_or(rest.len()) / BYTES_PER_STEP, pay)?;
                let Some(skipped) = skipped else { break };
                start += skipped;
                if matcher.has_at(start, wanted, pay)? {
                    return Ok(Some(start..start + wanted.len()));
                }
                start += 1;
            }
            Ok(None)
        })
    }

    /// How many captures the latest match has.
    pub fn capture_count(&self) -> usize {
        self.span_count
    }

    /// A capture of the latest match, counted from 0. Without any, the `whole` match is the first.
    pub fn capture(&self, index: usize, whole: &Range<usize>) -> Result<Capture<'a>> {
        match self.spans[..self.span_count].get(index) {
            Some(&Span::Closed(start, end)) => Ok(Capture::Text(&self.subject[start..end])),
            Some(Span::Position(offset)) => Ok(Capture::Position(offset + 1)),
            Some(Span::Open(_)) => Err(MatchError::UnclosedCapture),
            None if index == 0 => Ok(Capture::Text(&self.subject[whole.clone()])),
            None => Err(MatchError::NoSuchCapture(index + 1)),
        }
    }

    /// Runs `work` and pays for its last steps, even if it fails.
    fn paying<T>(&mut self, pay: Pay<'_>, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = work(self);
        self.pay_for_steps(pay).and(result)
    }

    fn pay_for_steps(&mut self, pay: Pay<'_>) -> Result<()> {
        pay(std::mem::take(&mut self.unpaid_steps)).then_some(()).ok_or(MatchError::Unpaid)
    }

    #[inline]
    fn step(&mut self, steps: usize, pay: Pay<'_>) -> Result<()> {
        self.unpaid_steps += steps;
        if self.unpaid_steps < STEPS_PER_BILL { Ok(()) } else { self.pay_for_steps(pay) }
    }

    /// Where a match that begins at `start` ends.
    fn attempt(&mut self, start: usize, pay: Pay<'_>) -> Result<Option<usize>> {
        self.span_count = 0;
        self.choices.clear();
        let mut place = Place { subject: start, pattern: 0 };
        while place.pattern < self.pattern.len() {
            self.step(1, pay)?;
            place = match self.advance(place, pay)? {
                Some(next) => next,
                None => match self.backtrack(pay)? {
                    Some(other) => other,
                    None => return Ok(None),
                },
            };
        }
        Ok(Some(place.subject))
    }

    /// Matches one item of the pattern.
    #[inline]
    fn advance(&mut self, place: Place, pay: Pay<'_>) -> Result<Option<Place>> {
        let (at, pattern) = (place.subject, self.pattern);
        let (end, item_len) = match pattern[place.pattern..] {
            [b'(', b')', ..] => (self.open(Span::Position(at)).map(|()| Some(at))?, 2),
            [b'(', ..] => (self.open(Span::Open(at)).map(|()| Some(at))?, 1),
            [b')', ..] => (self.close(at).map(|()| Some(at))?, 1),
            [b'$'] => ((at == self.subject.len()).then_some(at), 1),
            [b'%', b'b', open, close, ..] => (self.balance(at, open, close, pay)?, 4),
            [b'%', b'b', ..] => return Err(MatchError::BareBalance),
            [b'%', b'f', b'[', ..] => {
                let (set, len) = self.read_class(place.pattern + 2, pay)?;
                let byte = |offset: usize| self.subject.get(offset).copied().unwrap_or(0);
                let is_frontier = !set.admits(byte(at.wrapping_sub(1))) && set.admits(byte(at));
                (is_frontier.then_some(at), 2 + len)
            }
            [b'%', b'f', ..] => return Err(MatchError::BareFrontier),
            [b'%', digit @ b'0'..=b'9', ..] => (self.repeat(at, (digit - b'0').into(), pay)?, 2),
            _ => return self.advance_by_class(place, pay),
        };
        Ok(end.map(|subject| Place { subject, pattern: place.pattern + item_len }))
    }

    /// Matches a class, and the quantifier after it if there is one.
    #[inline]
    fn advance_by_class(&mut self, place: Place, pay: Pay<'_>) -> Result<Option<Place>> {
        let (class, len) = self.read_class(place.pattern, pay)?;
        let (at, after) = (place.subject, place.pattern + len);
        let rest_from = |subject| Place { subject, pattern: after + 1 };
        let (choice, end) = match (self.pattern.get(after), self.admits(class, at, pay)?) {
            (Some(b'*' | b'?' | b'-'), false) => return Ok(Some(rest_from(at))),
            (_, false) => return Ok(None),
            (Some(b'?'), true) => (Choice::Skip(rest_from(at)), at + 1),
            (Some(b'-'), true) => (Choice::Lengthen(rest_from(at), class), at),
            (Some(&quantifier @ (b'*' | b'+')), true) => {
                let mut end = at + 1;
                while self.admits(class, end, pay)? {
                    end += 1;
                }
                (Choice::Shorten(rest_from(end), at + usize::from(quantifier == b'+')), end)
            }
            (_, true) => return Ok(Some(Place { subject: at + 1, pattern: after })),
        };
        self.choose(choice)?;
        Ok(Some(rest_from(end)))
    }

    /// Undoes the match back to the latest choice that has another way to go.
    fn backtrack(&mut self, pay: Pay<'_>) -> Result<Option<Place>> {
        while let Some(choice) = self.choices.pop() {
            match choice {
                Choice::Skip(place) => return Ok(Some(place)),
                Choice::Shorten(mut place, least) if place.subject > least => {
                    place.subject -= 1;
                    self.choices.push(Choice::Shorten(place, least));
                    return Ok(Some(place));
                }
                Choice::Lengthen(mut place, class) if self.admits(class, place.subject, pay)? => {
                    place.subject += 1;
                    self.choices.push(Choice::Lengthen(place, class));
                    return Ok(Some(place));
                }
                Choice::Shorten(..) | Choice::Lengthen(..) => {}
                Choice::DropCapture => self.span_count -= 1,
                Choice::Reopen(index, span) => self.spans[index] = span,
            }
        }
        Ok(None)
    }

    fn choose(&mut self, choice: Choice<'a>) -> Result<()> {
        self.choices.push(choice);
        if self.choices.len() < MAX_DEPTH { Ok(()) } else { Err(MatchError::TooDeep) }
    }

    fn open(&mut self, span: Span) -> Result<()> {
        *self.spans.get_mut(self.span_count).ok_or(MatchError::TooManyCaptures)? = span;
        self.span_count += 1;
        self.choose(Choice::DropCapture)
    }

    fn close(&mut self, end: usize) -> Result<()> {
        for index in (0..self.span_count).rev() {
            if let open @ Span::Open(start) = self.spans[index] {
                self.spans[index] = Span::Closed(start, end);
                return self.choose(Choice::Reopen(index, open));
            }
        }
        Err(MatchError::UnopenedCapture)
    }

    /// `%bxy`.
    fn balance(&mut self, at: usize, open: u8, close: u8, pay: Pay<'_>) -> Result<Option<usize>> {
        if self.subject.get(at) != Some(&open) {
            return Ok(None);
        }
        let mut depth = 1usize;
        for (offset, &byte) in self.subject.iter().enumerate().skip(at + 1) {
            self.step(1, pay)?;
            depth = if byte == close { depth - 1 } else { depth + usize::from(byte == open) };
            if depth == 0 {
                return Ok(Some(offset + 1));
            }
        }
        Ok(None)
    }

    /// `%1` to `%9`.
    fn repeat(&mut self, at: usize, number: usize, pay: Pay<'_>) -> Result<Option<usize>> {
        match self.spans[..self.span_count].get(number.wrapping_sub(1)) {
            Some(&Span::Closed(start, end)) => {
                Ok(self.has_at(at, &self.subject[start..end], pay)?.then_some(at + end - start))
            }
            Some(Span::Position(_)) => Ok(None),
            Some(Span::Open(_)) | None => Err(MatchError::NoSuchCapture(number)),
        }
    }

    fn has_at(&mut self, at: usize, wanted: &[u8], pay: Pay<'_>) -> Result<bool> {
        let same = self.subject[at..].iter().zip(wanted).take_while(|(a, b)| a == b).count();
        self.step(1 + same / BYTES_PER_STEP, pay)?;
        Ok(same == wanted.len())
    }

    #[inline]
    fn admits(&mut self, class: Class<'_>, at: usize, pay: Pay<'_>) -> Result<bool> {
        let set_len = if let Class::Set(set) = class { set.len() } else { 0 };
        self.step(1 + set_len / BYTES_PER_STEP, pay)?;
        Ok(self.subject.get(at).is_some_and(|&byte| class.admits(byte)))
    }

    /// The class at this offset in the pattern, and its length there.
    #[inline]
    fn read_class(&mut self, offset: usize, pay: Pay<'_>) -> Result<(Class<'a>, usize)> {
        let text = &self.pattern[offset..];
        match *text {
            [b'.', ..] => Ok((Class::Any, 1)),
            [b'%', letter, ..] => Ok((Class::Escape(letter), 2)),
            [b'%'] | [] => Err(MatchError::TrailingEscape),
            [b'[', ..] => {
                // The first member may be a `]`.
                let mut end = 1 + usize::from(text.get(1) == Some(&b'^'));
                while let Some(&member) = text.get(end) {
                    end += 1 + usize::from(member == b'%');
                    if text.get(end) == Some(&b']') {
                        break;
                    }
                }
                self.step(end / BYTES_PER_STEP, pay)?;
                match end < text.len() {
                    true => Ok((Class::Set(&text[1..end]), end + 1)),
                    false => Err(MatchError::UnclosedSet),
                }
            }
            [byte, ..] => Ok((Class::Byte(byte), 1)),
        }
    }
}

impl Class<'_> {
    #[inline]
    fn admits(self, byte: u8) -> bool {
        match self {
            Self::Any => true,
            Self::Byte(wanted) => byte == wanted,
            Self::Escape(letter) => escape_admits(letter, byte),
            Self::Set([b'^', members @ ..]) => !set_admits(members, byte),
            Self::Set(members) => set_admits(members, byte),
        }
    }
}

/// The classes are those of the C locale, whichever one the game has set.
fn escape_admits(letter: u8, byte: u8) -> bool {
    let is_member = match letter.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return byte == letter,
    };
    is_member == letter.is_ascii_lowercase()
}

fn set_admits(mut members: &[u8], byte: u8) -> bool {
    loop {
        let (is_member, len) = match *members {
            [] => return false,
            // A range has taken the first half of a `%%`, so this one escapes the closing bracket.
            [b'%'] => (byte == b']', 1),
            [b'%', letter, ..] => (escape_admits(letter, byte), 2),
            [low, b'-', high, ..] => ((low..=high).contains(&byte), 3),
            [member, ..] => (byte == member, 1),
        };
        if is_member {
            return true;
        }
        members = &members[len..];
    }
}
