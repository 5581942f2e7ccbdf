//! The readable timeline and its summary.

mod rows;

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use crate::cli::record::{Every, Field, Record};
use crate::cli::scenario::{Moment, Observer};
use crate::cli::traceback;
use crate::sim::Sim;
use crate::text::one_line;
use crate::{Action, Bullets, EntityId, Event, HitOutcome, LogLevel, Name, Team};
use rows::{Content, Rows, Sameness, Topic};

/// How many of the enemies that are left the summary lists.
const MAX_LISTED: usize = 5;

pub struct Timeline<W> {
    rows: Rows<W>,
    every: Every,
    /// The kind of each living entity.
    kinds: FxHashMap<EntityId, Name>,
    /// The bullets that have just come from one entity, with nothing between them.
    volley: Option<Volley>,
    /// The id of the newest native bullet that has been counted.
    last_bullet: u64,
    spawned: u64,
    died: u64,
    despawned: u64,
    faults: u64,
}

struct Volley {
    at: Moment,
    id: Option<EntityId>,
    size: u64,
}

impl<W: Write> Timeline<W> {
    pub fn new(out: W, every: Every) -> Self {
        Self {
            rows: Rows::new(out),
            every,
            kinds: FxHashMap::default(),
            volley: None,
            last_bullet: 0,
            spawned: 0,
            died: 0,
            despawned: 0,
            faults: 0,
        }
    }

    /// For a reader who follows it as it plays.
    pub fn live(mut self) -> Self {
        self.rows.go_live();
        self
    }

    /// Adds the start or end of a phase. It ends its kind's rows, so that each attack shows under
    /// its own phase, unless it is a repeat, as in a crowd.
    fn add_phase(&mut self, at: Moment, id: EntityId, text: String) {
        self.end_volley();
        let kind = self.kinds.get(&id).cloned();
        let topic = Topic { kind, sameness: Sameness::Milestone(text.clone()) };
        if !self.rows.is_repeat(at, &topic) {
            self.rows.close(|other| {
                other.kind == topic.kind && !matches!(other.sameness, Sameness::Milestone(_))
            });
        }
        self.rows.add(at, Some(id), topic, Content::Text(text));
    }

    /// Adds a row that nothing is gathered across.
    fn add_break(&mut self, at: Moment, text: String) {
        self.end_volley();
        self.rows.close(|_| true);
        self.add(at, None, Sameness::Unique, Content::Text(text));
    }

    fn add_bullet(&mut self, at: Moment, id: Option<EntityId>) {
        match &mut self.volley {
            Some(volley) if volley.id == id && volley.at.tick == at.tick => volley.size += 1,
            _ => {
                self.end_volley();
                self.volley = Some(Volley { at, id, size: 1 });
            }
        }
    }

    /// No event tells of a native bullet's birth, so this looks for new ids.
    fn add_native_bullets(&mut self, at: Moment, bullets: &Bullets) {
        let ids = bullets.ids();
        let new = &ids[ids.partition_point(|id| id.to_bits() <= self.last_bullet)..];
        for bullet in new.iter().filter_map(|&id| bullets.get(id)) {
            self.last_bullet = bullet.id().to_bits();
            if bullet.info().team == Team::Enemy {
                self.add_bullet(at, bullet.owner());
            }
        }
    }

    fn end_volley(&mut self) {
        if let Some(Volley { at, id, size }) = self.volley.take() {
            self.add(at, id, Sameness::Volley(size.ilog2()), Content::Volley(size));
        }
    }

    /// Adds a row that only the very same text repeats.
    fn add_text(&mut self, at: Moment, id: Option<EntityId>, text: String) {
        self.add(at, id, Sameness::Text(text.clone()), Content::Text(text));
    }

    /// Adds a row that any record with the same names repeats, whatever its numbers.
    fn add_record(&mut self, at: Moment, record: &Record<'_>) {
        let mut names = record.event.to_string();
        for (_, field) in &record.fields {
            let name = match field {
                Field::Text(text) => Some(*text),
                Field::Json(json) => json.as_str(),
                Field::Float(_) | Field::Entity(_) => None,
            };
            names.extend(["\0", name.unwrap_or("")]);
        }
        self.add(at, record.id, Sameness::Text(names), Content::Text(describe(record)));
    }

    fn add(&mut self, at: Moment, id: Option<EntityId>, sameness: Sameness, content: Content) {
        self.end_volley();
        let kind = id.and_then(|id| self.kinds.get(&id)).cloned();
        self.rows.add(at, id, Topic { kind, sameness }, content);
    }

    fn summarise(&mut self, sim: &Sim) -> io::Result<()> {
        let Self { spawned, died, despawned, faults, .. } = *self;
        let (host, out) = (sim.host(), &mut self.rows.out);
        let left = host.len();
        writeln!(out, "\nplayed   {:.2} s in {}", host.time(), counted(host.ticks(), "tick"))?;
        writeln!(
            out,
            "enemies  {spawned} spawned, {died} died, {despawned} despawned, {left} left"
        )?;
        for (id, state) in host.states().take(MAX_LISTED) {
            let kind = one_line(self.kinds.get(&id).map_or("", Name::as_str));
            let [x, y] = state.position.to_array().map(rounded);
            let [health, max] = [state.health, state.max_health].map(rounded);
            let note = if host.is_suspended(id) { ", suspended by a fault" } else { "" };
            writeln!(out, "         {kind}{id} at {x},{y} with {health} of {max} health{note}")?;
        }
        if left > MAX_LISTED {
            writeln!(out, "         and {} more", left - MAX_LISTED)?;
        }
        for (file, line) in host.stages().filter_map(|(id, _)| host.stage_line(id)).take(MAX_LISTED)
        {
            writeln!(out, "stage    still at {}:{line}", one_line(file))?;
        }
        let grazes =
            if sim.grazes() > 0 { format!(", {} grazed one", sim.grazes()) } else { String::new() };
        writeln!(
            out,
            "bullets  {} fired, {} hit a player{grazes}",
            sim.bullets_fired(),
            sim.player_hits()
        )?;
        writeln!(out, "score    {}", sim.score())?;
        writeln!(out, "faults   {faults}")
    }
}

impl<W: Write> Observer for Timeline<W> {
    fn event(&mut self, at: Moment, event: &Event) -> io::Result<()> {
        let id = event.entity();
        match event {
            Event::Action { action: Action::SpawnBullet { .. }, .. } => self.add_bullet(at, id),
            Event::Spawned { entity, info, .. } => {
                self.spawned += 1;
                self.kinds.insert(*entity, info.kind.clone());
                let mut record = Record::of(event);
                record.fields.retain(|(key, _)| key != "kind");
                let sameness = Sameness::Milestone(record.event.to_string());
                self.add(at, id, sameness, Content::Text(describe(&record)));
            }
            Event::Died { entity, .. } | Event::Despawned { entity, .. } => {
                match event {
                    Event::Died { .. } => self.died += 1,
                    _ => self.despawned += 1,
                }
                self.add_record(at, &Record::of(event));
                self.kinds.remove(entity);
            }
            Event::PhaseStarted { entity, name, timeout, elapsed, restarted, .. } => {
                let again = if *restarted { " starts again" } else { "" };
                let left = timeout.map(|timeout| rounded((timeout - elapsed).max(0.0)));
                let limit = left.map(|left| format!(", for up to {left} s")).unwrap_or_default();
                self.add_phase(at, *entity, format!("== phase {name:?}{again}{limit}"));
            }
            Event::PhaseEnded { entity, name, reason, .. } => {
                self.add_phase(at, *entity, format!("phase {name:?} ends ({reason})"));
            }
            Event::Reloaded { path, .. } => self.add_break(at, format!("== reloaded {path}")),
            Event::Log { level, message, .. } => {
                let message = message.strip_suffix('\n').unwrap_or(message);
                let text = match level {
                    LogLevel::Info => format!("log: {message}"),
                    _ => format!("{level}: {message}"),
                };
                self.add_text(at, id, text);
            }
            Event::Fault(fault) => {
                self.faults += 1;
                // The text names the entity, which would keep a crowd's faults apart.
                let cause = format!("{:?}{:?}{}", fault.file, fault.line, fault.message);
                let text = format!("{} FAULT: {fault}", fault.kind);
                self.add(
                    at,
                    id,
                    Sameness::Text(cause),
                    Content::Fault(text, traceback::frames(fault)),
                );
            }
            _ => self.add_record(at, &Record::of(event)),
        }
        Ok(())
    }

    fn record(&mut self, at: Moment, record: Record<'_>) -> io::Result<()> {
        self.faults += u64::from(record.event == "fault");
        self.add(at, record.id, Sameness::Unique, Content::Text(describe(&record)));
        Ok(())
    }

    fn hit(&mut self, at: Moment, id: EntityId, outcome: HitOutcome) -> io::Result<()> {
        self.add_record(at, &Record::new("hit", Some(id)).float("dealt", outcome.dealt));
        Ok(())
    }

    fn ticked(&mut self, sim: &Sim) -> io::Result<()> {
        let now = Moment::now(sim);
        self.add_native_bullets(now, sim.host().bullets());
        self.end_volley();
        for state in Record::samples(sim.host(), self.every) {
            self.add(now, state.id, Sameness::Unique, Content::Text(describe(&state)));
        }
        self.rows.print_closed(now)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.end_volley();
        self.rows.print_news()?;
        self.rows.out.flush()
    }

    fn start_over(&mut self) -> io::Result<()> {
        self.add_break(Moment { tick: 0, time: 0.0 }, "== starting over".into());
        self.kinds.clear();
        (self.spawned, self.died, self.despawned, self.last_bullet) = (0, 0, 0, 0);
        self.rows.print_all()
    }

    fn finish(&mut self, sim: &Sim) -> io::Result<()> {
        self.end_volley();
        self.rows.print_all()?;
        self.summarise(sim)
    }
}

/// The event and its fields, without a `target` that is the entity itself.
fn describe(record: &Record<'_>) -> String {
    let mut text = record.event.to_string();
    for (key, field) in &record.fields {
        text += &match field {
            Field::Entity(target) if Some(*target) == record.id => continue,
            Field::Entity(target) => format!(" {key}={target}"),
            Field::Float(number) => format!(" {key}={}", rounded(*number)),
            Field::Text(name) => format!(" {key}={name:?}"),
            Field::Json(json) => format!(" {key}={json}"),
        };
    }
    text
}

/// To two decimals. Adding zero turns -0 into 0.
fn rounded(number: f32) -> f32 {
    ((f64::from(number) * 100.0).round() / 100.0) as f32 + 0.0
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
