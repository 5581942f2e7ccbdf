//! The messages that wait for the next tick.

use std::collections::VecDeque;

use crate::{EntityId, Json, Name};

#[derive(Clone)]
pub(crate) struct Message {
    pub from: Option<EntityId>,
    pub to: EntityId,
    pub name: Name,
    pub data: Json,
    /// Whether the keys in `data` are marked with their types, as a script's are.
    pub has_typed_keys: bool,
    /// The size of `data` as quotas count it, if a script sent it.
    pub weight: usize,
}

/// Messages, oldest first.
#[derive(Clone, Default)]
pub(crate) struct Mail {
    queue: VecDeque<Message>,
    weight: usize,
}

impl Mail {
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn iter(&self) -> impl Iterator<Item = &Message> {
        self.queue.iter()
    }

    pub fn push(&mut self, message: Message) {
        self.weight = self.weight.saturating_add(message.weight);
        self.queue.push_back(message);
    }

    pub fn pop(&mut self) -> Option<Message> {
        let message = self.queue.pop_front()?;
        self.weight = self.weight.saturating_sub(message.weight);
        Some(message)
    }

    /// Drops all but the oldest `len`.
    pub fn truncate(&mut self, len: usize) {
        let dropped = self.queue.drain(len.min(self.queue.len())..);
        self.weight = dropped.fold(self.weight, |sum, message| sum.saturating_sub(message.weight));
    }
}
