//! What scripts and files may use. The builder's `max_*` setters document each limit.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Data is walked recursively, so no setting lets it nest deeper than this.
pub(crate) const NESTING_CEILING: usize = 256;

const MIB: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    /// Zero turns the budget off.
    pub instructions: u64,
    pub tick_instructions: u64,
    pub callback_time: Duration,
    pub memory: usize,
    pub group_memory: usize,
    pub total_memory: usize,
    pub outputs: usize,
    pub payload: usize,
    pub tasks: usize,
    pub entities: usize,
    pub vms: usize,
    pub events: usize,
    pub lua_file_size: usize,
    pub json_file_size: usize,
    pub nesting: usize,
    pub bullets: BulletLimits,
    /// Whether what is used is also added up for each script.
    pub profile: bool,
    /// How often the limit on wall time has ended a call.
    pub timeouts: Counter,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct BulletLimits {
    pub live: usize,
    pub births: usize,
    pub work: usize,
    pub depth: usize,
    pub program_bytes: usize,
}

impl BulletLimits {
    /// The lower of each.
    pub fn min(self, other: Self) -> Self {
        Self {
            live: self.live.min(other.live),
            births: self.births.min(other.births),
            work: self.work.min(other.work),
            depth: self.depth.min(other.depth),
            program_bytes: self.program_bytes.min(other.program_bytes),
        }
    }
}

/// A count that all of a host's VMs add to. A clone, being for another host, starts from zero.
#[derive(Debug, Default)]
pub(crate) struct Counter(pub AtomicU64);

impl Clone for Counter {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            instructions: 1_000_000,
            tick_instructions: 100_000_000,
            callback_time: Duration::from_secs(1),
            memory: 8 * MIB,
            group_memory: 256 * MIB,
            total_memory: 1024 * MIB,
            outputs: 10_000,
            payload: MIB,
            tasks: 10_000,
            entities: 2_000_000,
            vms: 10_000,
            events: 1_000_000,
            lua_file_size: MIB,
            json_file_size: 16 * MIB,
            nesting: 128,
            bullets: BulletLimits {
                live: 1_000_000,
                births: 100_000,
                work: 2_000_000,
                depth: 1000,
                program_bytes: 16 * MIB,
            },
            profile: false,
            timeouts: Counter::default(),
        }
    }
}

/// The one wording of a refusal: what was exceeded, and the setter that raises it.
pub(crate) fn exceeded(limit: impl std::fmt::Display, what: &str, setter: &str) -> String {
    format!("exceeded the limit of {limit} {what}; raise it with `HostBuilder::{setter}`")
}

/// The same for a limit that a script most often meets by mistake, in a loop that never pauses.
pub(crate) fn exceeded_by_loop(limit: impl std::fmt::Display, what: &str, setter: &str) -> String {
    format!(
        "exceeded the limit of {limit} {what}; does a loop lack a `wait` or an end? If not, raise it with `HostBuilder::{setter}`"
    )
}

pub(crate) fn too_deep(limit: usize) -> String {
    exceeded(limit, "levels of nesting", "max_nesting")
}

pub(crate) fn too_many_events(limit: usize) -> String {
    exceeded(limit, "undrained events", "max_events")
}

pub(crate) fn too_many_entities(limit: usize) -> String {
    exceeded(limit, "live entities", "max_entities")
}
