//! Tells replicas the commands that have run, for them to run too.

use std::mem;

use serde::{Deserialize, Serialize};

use super::{BulletKind, Bullets, Encoded, Filter, Image, Order, Settings};
use crate::types::limits::BulletLimits;
use crate::{BulletId, EntityId, Player};

#[derive(Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "a box would cost each volley an allocation")]
pub(super) enum Entry {
    /// Replaces everything. With the server's limits, programs fail in the same steps.
    Whole(Box<Image>, BulletLimits),
    Steps(u32),
    /// The living players, for the entries that follow to aim at.
    Players(Vec<(u64, [f32; 2])>),
    Settings(Settings),
    Anchor(EntityId, Option<([f32; 2], f32)>),
    Fire(Reference, Order),
    Run(Reference, Filter),
    Cancel(Filter),
    Strike(BulletId),
    RemoveOwners(Option<EntityId>),
    TakeBack(u64),
}

/// A program, or its digest if a live bullet uses it.
#[derive(Serialize, Deserialize)]
pub(super) enum Reference {
    New(Encoded),
    Known([u8; 8]),
}

#[derive(Clone, Default)]
pub(super) struct Journal {
    /// One [`Entry`] after another.
    bytes: Vec<u8>,
    /// The steps since the last entry, and since the journal was last taken.
    steps: u32,
    all_steps: u64,
    /// As the last such entry has them.
    players: Vec<(u64, [f32; 2])>,
}

/// What a server has sent, once it has proved sound. Applying it cannot fail.
pub(crate) struct Update {
    whole: Option<Bullets>,
    entries: Vec<Entry>,
}

fn append(bytes: &mut Vec<u8>, entry: &Entry) {
    *bytes = postcard::to_extend(entry, mem::take(bytes)).expect("an entry has a known length");
}

impl Journal {
    pub fn add(&mut self, entry: &Entry) {
        self.end_steps();
        append(&mut self.bytes, entry);
    }

    fn end_steps(&mut self) {
        if self.steps > 0 {
            append(&mut self.bytes, &Entry::Steps(mem::take(&mut self.steps)));
        }
    }
}

impl Bullets {
    pub(crate) fn keep_journal(&mut self, on: bool) {
        self.journal = on.then(Journal::default);
    }

    /// The bytes and the steps that the journal holds.
    pub(crate) fn journal_size(&self) -> (usize, u64) {
        self.journal.as_ref().map_or((0, 0), |journal| (journal.bytes.len(), journal.all_steps))
    }

    pub(crate) fn take_journal(&mut self) -> Vec<u8> {
        let Some(journal) = &mut self.journal else { return Vec::new() };
        journal.end_steps();
        mem::take(journal).bytes
    }

    /// A journal that takes a replica from any state to this one.
    pub(crate) fn whole_journal(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        append(&mut bytes, &Entry::Whole(self.image().into(), self.limits));
        bytes
    }

    #[inline]
    pub(super) fn note(&mut self, entry: impl FnOnce() -> Entry) {
        if let Some(journal) = &mut self.journal {
            journal.add(&entry());
        }
    }

    /// Players are sent only when something has aimed at them, and they have moved.
    pub(super) fn note_players(&mut self, players: &[Player]) {
        let living = || {
            players
                .iter()
                .filter(|player| player.alive)
                .map(|player| (player.id, player.position.into()))
        };
        if let Some(journal) = self.journal.as_mut().filter(|_| self.scratch.has_aimed)
            && !living().eq(journal.players.iter().copied())
        {
            journal.players = living().collect();
            journal.add(&Entry::Players(living().collect()));
        }
    }

    pub(super) fn note_step(&mut self, players: &[Player]) {
        self.note_players(players);
        if let Some(journal) = &mut self.journal {
            (journal.steps, journal.all_steps) = (journal.steps + 1, journal.all_steps + 1);
        }
    }

    pub(super) fn refer_to(&self, kind: &BulletKind) -> Reference {
        match self.library.find(kind.0.digest) {
            Some(_) => Reference::Known(kind.0.digest.to_le_bytes()),
            None => Reference::New(Encoded(kind.clone())),
        }
    }

    fn referred_to(&self, reference: Reference) -> Option<BulletKind> {
        match reference {
            Reference::New(Encoded(kind)) => Some(kind),
            Reference::Known(digest) => self.library.find(u64::from_le_bytes(digest)).cloned(),
        }
    }

    /// Does what the server did. A command that fails here, under lower limits, is left out.
    pub(crate) fn apply(&mut self, Update { whole, entries }: Update) {
        whole.into_iter().for_each(|whole| *self = whole);
        let mut players = Vec::new();
        for entry in entries {
            self.renew_budget();
            match entry {
                Entry::Whole(..) => {}
                Entry::Steps(count) => (0..count).for_each(|_| self.step(&players, false)),
                Entry::Players(all) => {
                    players = all.into_iter().map(|(id, at)| Player::new(id, at)).collect()
                }
                Entry::Settings(settings) => {
                    self.settings = Settings { rate: self.settings.rate, ..settings }
                }
                Entry::Anchor(id, to) => self.move_anchor(id, to),
                Entry::Fire(kind, order) => {
                    self.referred_to(kind).map(|kind| self.fire(&kind, &order, &players));
                }
                Entry::Run(steps, filter) => {
                    self.referred_to(steps).map(|steps| self.run(&filter, &steps));
                }
                Entry::Cancel(filter) => drop(self.cancel(&filter)),
                Entry::Strike(id) => self.strike(id),
                Entry::RemoveOwners(owner) => self.remove_owners(owner),
                Entry::TakeBack(last_id) => self.take_back(last_id),
            }
        }
    }
}

impl Update {
    /// None if the bytes are no journal, or hold more bullets than `limits` allow.
    pub fn decode(mut bytes: &[u8], limits: &BulletLimits) -> Option<Self> {
        let mut update = Self { whole: None, entries: Vec::new() };
        while !bytes.is_empty() {
            let entry;
            (entry, bytes) = postcard::take_from_bytes(bytes).ok()?;
            match entry {
                Entry::Whole(image, theirs) if update.entries.is_empty() => {
                    update.whole = Some(image.into_bullets(limits.min(theirs)).ok()?);
                }
                Entry::Whole(..) => return None,
                Entry::Settings(settings) if !settings.is_sound() => return None,
                Entry::Players(all)
                    if all.iter().flat_map(|(_, at)| at).any(|at| !at.is_finite()) =>
                {
                    return None;
                }
                entry => update.entries.push(entry),
            }
        }
        Some(update)
    }

    pub fn steps(&self) -> u64 {
        let steps =
            |entry: &Entry| if let Entry::Steps(count) = entry { u64::from(*count) } else { 0 };
        self.entries.iter().map(steps).sum()
    }
}
