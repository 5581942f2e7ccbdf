//! The states that a recording stores now and then, so that a replay can say what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::format::Row;
use crate::scripting::runtime::Runtime;
use crate::state::digest;
use crate::types::digest::{Digest, describe};
use crate::types::text::one_line;
use crate::{EntityId, Event, Fault, Name};

const STATE_FIELDS: [&str; 6] = ["x", "y", "vx", "vy", "rotation", "health"];

/// Where a replay first departs from its recording.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The first tick whose digest differs, counted over the whole recording from 1.
    pub tick: u64,
    /// The tick after which the fields below were compared. States are stored about twice a second.
    pub compared_at: u64,
    /// The oldest entity that differs. None for a service, a level or a file.
    pub entity: Option<EntityId>,
    /// Such as `x` or `health`; a sort of event, such as `spawn_bullet`; `random` for its random stream;
    /// or `tasks` for when those are due. It is `digest` if no stored state has differed.
    pub field: Name,
    /// The field in the recording, as text.
    pub recorded: String,
    /// The field in the replay, as text.
    pub replayed: String,
    /// The replay's first fault or failed call between the last tick that matched and `compared_at`. It is
    /// often the cause.
    pub fault: Option<Fault>,
}

/// Counts each entity's events since the last states.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    events: BTreeMap<Option<EntityId>, BTreeMap<String, (u64, Digest)>>,
    /// How much of the event queue has been counted.
    counted: usize,
}

impl Tally {
    pub fn uncounted<'a>(&self, rt: &'a Runtime) -> impl Iterator<Item = &'a Event> + use<'a> {
        rt.world.outbox.since(self.counted)
    }

    pub fn count_events(&mut self, rt: &Runtime) {
        let (outbox, tick) = (&rt.world.outbox, rt.world.clock.ticks);
        for event in self.uncounted(rt) {
            let ((sort, of_event), sorts) =
                (describe(event), self.events.entry(event.entity()).or_default());
            let (count, digest) = match sorts.get_mut(sort) {
                Some(known) => known,
                None => sorts.entry(sort.into()).or_default(),
            };
            (*count, *digest) = (*count + 1, digest.with((tick, of_event)));
        }
        self.counted = outbox.len();
    }

    /// Notes that the event queue starts again from empty.
    pub fn note_new_queue(&mut self) {
        self.counted = 0;
    }

    /// A row for each entity that exists or has had an event since the last call, by id.
    pub fn take_states(&mut self, rt: &Runtime) -> Vec<Row> {
        let (mut rows, entities) = (BTreeMap::<Option<EntityId>, Row>::new(), &rt.world.entities);
        for (slot, record) in entities.iter() {
            let ([x, y, vx, vy, rotation], [health, _]) = (entities.motion(slot), record.vitals());
            rows.entry(Some(record.id)).or_default().state = Some([x, y, vx, vy, rotation, health]);
        }
        for (owner, stream) in rt.world.owners.streams() {
            let row = rows.entry(owner.entity()).or_default();
            row.random = row.random.wrapping_add(stream as u32);
        }
        for (owner, tasks) in digest::tasks(rt) {
            let row = rows.entry(owner.entity()).or_default();
            row.tasks = row.tasks.wrapping_add(tasks as u32);
        }
        for (entity, sorts) in std::mem::take(&mut self.events) {
            let sorts =
                sorts.into_iter().map(|(sort, (count, digest))| (sort, count, digest.0 as u32));
            rows.entry(entity).or_default().events = sorts.collect();
        }
        rows.into_iter()
            .map(|(entity, row)| Row { entity: entity.map(EntityId::to_bits), ..row })
            .collect()
    }
}

impl Difference {
    pub(crate) fn of_digests(tick: u64, digests: [u64; 2]) -> Self {
        let [recorded, replayed] = digests.map(|digest| format!("{digest:016x}"));
        Self {
            tick,
            compared_at: tick,
            entity: None,
            field: "digest".into(),
            recorded,
            replayed,
            fault: None,
        }
    }

    /// Names the first field in which the recorded rows and the replayed ones differ, if it has none yet.
    pub(crate) fn locate(&mut self, compared_at: u64, sides: [&[Row]; 2], fault: Option<&Fault>) {
        let sides = sides.map(|rows| BTreeMap::from_iter(rows.iter().map(|row| (row.entity, row))));
        let ids: BTreeSet<u64> = sides.iter().flat_map(BTreeMap::keys).flatten().copied().collect();
        let blank = Row::default();
        let found = ids.into_iter().map(Some).chain([None]).find_map(|entity| {
            let rows = sides.each_ref().map(|side| side.get(&entity).copied().unwrap_or(&blank));
            first_field(rows).map(|found| (entity, found))
        });
        if let Some((entity, (field, [recorded, replayed]))) =
            found.filter(|_| self.field == "digest")
        {
            let (entity, field, fault) =
                (entity.map(EntityId::from_bits), field.into(), fault.cloned());
            *self = Self { tick: self.tick, compared_at, entity, field, recorded, replayed, fault };
        }
    }
}

/// The name of the first field that differs, and its two values.
fn first_field(rows: [&Row; 2]) -> Option<(&str, [String; 2])> {
    let exists = rows.map(|row| row.state.is_some().to_string());
    let states = STATE_FIELDS.into_iter().enumerate().map(|(index, field)| {
        (
            field,
            rows.map(|row| {
                row.state.map_or_else(String::new, |state| format!("{:?}", state[index]))
            }),
        )
    });
    let counts = rows.map(|row| {
        BTreeMap::from_iter(
            row.events.iter().map(|(sort, count, digest)| (sort.as_str(), (count, digest))),
        )
    });
    let sorts: BTreeSet<&str> = counts.iter().flat_map(BTreeMap::keys).copied().collect();
    let events = sorts.into_iter().map(|sort| {
        let describe = |(count, digest): &(&u64, &u32)| {
            let events = if **count == 1 { "event" } else { "events" };
            format!("{count} {events} with digest {digest:08x}")
        };
        (sort, counts.each_ref().map(|counts| counts.get(sort).map_or("none".into(), describe)))
    });
    let digests = [("random", rows.map(|row| row.random)), ("tasks", rows.map(|row| row.tasks))];
    let digests =
        digests.map(|(field, pair)| (field, pair.map(|digest| format!("digest {digest:08x}"))));
    let mut fields = [("exists", exists)].into_iter().chain(states).chain(events).chain(digests);
    fields.find(|(_, [recorded, replayed])| recorded != replayed)
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, compared_at, entity, field, recorded, replayed, fault: _ } = self;
        write!(
            f,
            "tick {tick} is the first that differs; after tick {compared_at}, `{}`",
            one_line(field)
        )?;
        entity.map_or(Ok(()), |entity| write!(f, " of entity {entity}"))?;
        write!(f, " was {recorded} and is now {replayed}")
    }
}
