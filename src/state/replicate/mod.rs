//! Replication: a server's public state, kept up to date on its clients.
//!
//! The server keeps a journal and cuts it into numbered parts. A delta is the parts since the last
//! delta. A snapshot ends a part too, so a client that joins skips exactly those that it has seen.

mod data;
mod mods;
mod packed;
mod pooled;
mod renderer;
mod replica;
mod server;
mod stores;
mod wire;

pub(crate) use renderer::METHODS as RENDER_ENTITY_METHODS;
pub use replica::Replica;
pub(crate) use server::Replicator;
pub use wire::{Delta, Snapshot};
