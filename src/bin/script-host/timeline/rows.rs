//! The timeline's rows, each of which gathers the repeats of one thing.

use std::collections::VecDeque;
use std::io::{self, Write};

use rustc_hash::FxHashMap;
use script_host::{EntityId, Name};

use super::counted;
use crate::scenario::Moment;

/// Seconds of quiet after which a repeat starts a new row.
const MAX_GAP: f64 = 3.0;
/// A row holds back those after it, so it ends after this many seconds, or when this many wait.
const MAX_SPAN: f64 = 30.0;
const MAX_WAITING: usize = 10_000;

/// What makes two things repeats of each other. Enemies of one kind share their rows.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Topic {
    pub kind: Option<Name>,
    pub sameness: Sameness,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Sameness {
    /// Volleys within a power of two in size: attacks stay apart, but random sizes do not.
    Volley(u32),
    Text(String),
    /// Never a repeat.
    Unique,
}

pub enum Content {
    /// The bullets that one entity fired in one tick.
    Volley(u64),
    /// The lines after the first are printed beneath the row.
    Text(String),
}

struct Row {
    topic: Topic,
    first: Moment,
    last: Moment,
    id: Option<EntityId>,
    has_other_ids: bool,
    count: u64,
    /// The first text, or the sum of the volleys.
    content: Content,
    /// Whether a repeat differed from the first in its numbers.
    varies: bool,
}

pub struct Rows<W> {
    pub out: W,
    /// In the order that they began.
    waiting: VecDeque<Row>,
    printed: usize,
    /// Each topic's latest waiting row, counted from the first row of all.
    latest: FxHashMap<Topic, usize>,
}

impl<W: Write> Rows<W> {
    pub fn new(out: W) -> Self {
        Self { out, waiting: VecDeque::new(), printed: 0, latest: FxHashMap::default() }
    }

    pub fn add(&mut self, at: Moment, id: Option<EntityId>, topic: Topic, content: Content) {
        let latest = self.latest.get(&topic).map(|number| &mut self.waiting[number - self.printed]);
        if let Some(row) = latest.filter(|row| row.is_open(at)) {
            return row.repeat(at, id, content);
        }
        if topic.sameness != Sameness::Unique {
            self.latest.insert(topic.clone(), self.printed + self.waiting.len());
        }
        self.waiting.push_back(Row {
            topic,
            first: at,
            last: at,
            id,
            has_other_ids: false,
            count: 1,
            content,
            varies: false,
        });
    }

    /// Prints the rows that can no longer grow.
    pub fn print_closed(&mut self, now: Moment) -> io::Result<()> {
        while self.waiting.len() > MAX_WAITING
            || self.waiting.front().is_some_and(|row| !row.is_open(now))
        {
            self.print_first()?;
        }
        Ok(())
    }

    pub fn print_all(&mut self) -> io::Result<()> {
        (0..self.waiting.len()).try_for_each(|_| self.print_first())
    }

    fn print_first(&mut self) -> io::Result<()> {
        let Some(row) = self.waiting.pop_front() else {
            return Ok(());
        };
        if self.printed == 0 {
            writeln!(self.out, "{:>8} {:>6}  {:<18} event", "seconds", "tick", "who")?;
        }
        if self.latest.get(&row.topic) == Some(&self.printed) {
            self.latest.remove(&row.topic);
        }
        self.printed += 1;
        row.print(&mut self.out)
    }
}

impl Row {
    fn is_open(&self, now: Moment) -> bool {
        now.time - self.last.time <= MAX_GAP && now.time - self.first.time <= MAX_SPAN
    }

    fn repeat(&mut self, at: Moment, id: Option<EntityId>, content: Content) {
        match (&mut self.content, content) {
            (Content::Volley(sum), Content::Volley(size)) => *sum += size,
            (Content::Text(first), Content::Text(text)) => self.varies |= *first != text,
            _ => {}
        }
        self.last = at;
        self.has_other_ids |= id != self.id;
        self.count += 1;
    }

    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let kind = self.topic.kind.as_deref().unwrap_or("");
        let others = if self.has_other_ids { "+" } else { "" };
        let who = self.id.map_or_else(|| kind.to_owned(), |id| format!("{kind}{id}{others}"));
        write!(out, "{:>8.2} {:>6}  {who:<18} ", self.first.time, self.first.tick)?;

        let until = match self.last.tick > self.first.tick {
            true => format!(" until {:.2} s", self.last.time),
            false => String::new(),
        };
        match &self.content {
            Content::Volley(sum) => {
                write!(out, "fires {}", counted(*sum, "bullet"))?;
                if self.count > 1 {
                    write!(out, " in {} volleys{until}", self.count)?;
                }
                writeln!(out)
            }
            Content::Text(text) => {
                let mut lines = text.lines();
                write!(out, "{}", lines.next().unwrap_or(""))?;
                if self.count > 1 {
                    let values = if self.varies { ", values vary" } else { "" };
                    write!(out, "  ({} times{until}{values})", self.count)?;
                }
                writeln!(out)?;
                lines.try_for_each(|line| writeln!(out, "{:21}{line}", ""))
            }
        }
    }
}
