//! The timeline's rows, each of which gathers the repeats of one thing.

use std::collections::VecDeque;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::counted;
use crate::cli::scenario::Moment;
use crate::text::one_line;
use crate::{EntityId, Name};

/// Seconds of quiet after which a repeat starts a new row.
const MAX_GAP: f64 = 3.0;
/// A row holds back those after it, so it ends after this many seconds, or when this many wait.
const MAX_SPAN: f64 = 30.0;
const MAX_WAITING: usize = 10_000;
/// The longest that a live timeline holds repeats back, in seconds.
const MAX_LIVE_SPAN: f64 = 2.0;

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
    /// A spawn, or the start or end of a phase, which a change of phase does not cut short.
    Milestone(String),
    /// Never a repeat.
    Unique,
}

pub enum Content {
    /// The bullets that one entity fired in one tick.
    Volley(u64),
    Text(String),
    /// Its text, and the frames that are printed beneath the row.
    Fault(String, Vec<String>),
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
    /// The time after which it takes no more repeats.
    closes: f64,
}

pub struct Rows<W> {
    pub out: W,
    /// In the order that they began.
    waiting: VecDeque<Row>,
    printed: usize,
    /// Each topic's latest waiting row, counted from the first row of all.
    latest: FxHashMap<Topic, usize>,
    live: Option<Live>,
}

/// A live timeline prints a new topic at once, and holds back only its repeats.
#[derive(Default)]
struct Live {
    last_seen: FxHashMap<Topic, f64>,
    has_news: bool,
}

impl<W: Write> Rows<W> {
    pub fn new(out: W) -> Self {
        Self { out, waiting: VecDeque::new(), printed: 0, latest: FxHashMap::default(), live: None }
    }

    pub fn go_live(&mut self) {
        self.live = Some(Live::default());
    }

    /// Whether something on this topic would join a row, rather than start one.
    pub fn is_repeat(&self, at: Moment, topic: &Topic) -> bool {
        let is_open = |number: &usize| self.waiting[number - self.printed].is_open(at);
        self.latest.get(topic).is_some_and(is_open)
            || self.live.as_ref().is_some_and(|live| live.last_seen.contains_key(topic))
    }

    /// Ends the rows of some topics, so that what comes next starts new ones.
    pub fn close(&mut self, is_closed: impl Fn(&Topic) -> bool) {
        for (_, number) in self.latest.iter().filter(|(topic, _)| is_closed(topic)) {
            self.waiting[number - self.printed].closes = f64::NEG_INFINITY;
        }
        if let Some(live) = &mut self.live {
            live.last_seen.retain(|topic, _| !is_closed(topic));
        }
    }

    pub fn add(&mut self, at: Moment, id: Option<EntityId>, topic: Topic, content: Content) {
        if let Some(live) = &mut self.live {
            live.has_news |= live.last_seen.insert(topic.clone(), at.time).is_none();
            live.has_news |= topic.sameness == Sameness::Unique;
        }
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
            closes: at.time + if self.live.is_some() { MAX_LIVE_SPAN } else { MAX_SPAN },
        });
    }

    /// Prints the rows that can no longer grow.
    pub fn print_closed(&mut self, now: Moment) -> io::Result<()> {
        if let Some(live) = &mut self.live {
            live.last_seen.retain(|_, time| now.time - *time <= MAX_GAP);
        }
        while self.waiting.len() > MAX_WAITING
            || self.waiting.front().is_some_and(|row| !row.is_open(now))
        {
            self.print_first()?;
        }
        Ok(())
    }

    /// Prints every row if a live timeline has something new among them.
    pub fn print_news(&mut self) -> io::Result<()> {
        let has_news = self.live.as_mut().is_some_and(|live| std::mem::take(&mut live.has_news));
        if has_news { self.print_all() } else { Ok(()) }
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
        now.time - self.last.time <= MAX_GAP && now.time <= self.closes
    }

    fn repeat(&mut self, at: Moment, id: Option<EntityId>, content: Content) {
        match (&mut self.content, content) {
            (Content::Volley(sum), Content::Volley(size)) => *sum += size,
            (Content::Text(first), Content::Text(text)) => self.varies |= *first != text,
            (Content::Fault(first, first_frames), Content::Fault(text, frames)) => {
                self.varies |= *first != text || *first_frames != frames;
            }
            _ => {}
        }
        self.last = at;
        self.has_other_ids |= id != self.id;
        self.count += 1;
    }

    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let kind = one_line(self.topic.kind.as_deref().unwrap_or(""));
        let others = if self.has_other_ids { "+" } else { "" };
        let who = self.id.map_or_else(|| kind.to_string(), |id| format!("{kind}{id}{others}"));
        write!(out, "{:>8.2} {:>6}  {who:<18} ", self.first.time, self.first.tick)?;

        let until = match self.last.tick > self.first.tick {
            true => format!(" until {:.2} s", self.last.time),
            false => String::new(),
        };
        let (text, frames) = match &self.content {
            Content::Volley(sum) => {
                write!(out, "fires {}", counted(*sum, "bullet"))?;
                if self.count > 1 {
                    write!(out, " in {} volleys{until}", self.count)?;
                }
                return writeln!(out);
            }
            Content::Text(text) => (text, &[][..]),
            Content::Fault(text, frames) => (text, &frames[..]),
        };
        write!(out, "{}", one_line(text))?;
        if self.count > 1 {
            let values = if self.varies { ", values vary" } else { "" };
            write!(out, "  ({} times{until}{values})", self.count)?;
        }
        writeln!(out)?;
        frames.iter().try_for_each(|frame| writeln!(out, "{:21}{frame}", ""))
    }
}
