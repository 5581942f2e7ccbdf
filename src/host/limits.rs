//! The builder's setters for the sandbox's limits.

use std::time::Duration;

use super::HostBuilder;
use crate::types::limits::NESTING_CEILING;

macro_rules! setters {
    ($($(#[$doc:meta])+ $setter:ident($value:ident: $type:ty) => $($field:ident).+;)*) => {$(
        $(#[$doc])+
        pub fn $setter(mut self, $value: $type) -> Self {
            self.limits.$($field).+ = $value;
            self
        }
    )*};
}

/// Lists setters that take a number, by their names.
macro_rules! counts {
    ($($setter:ident),* $(,)?) => {
        &[$((stringify!($setter), |builder, count| builder.$setter(count as _))),*]
    };
}

type SetCount = fn(HostBuilder, u64) -> HostBuilder;

/// For the project file.
pub(super) const COUNTS: &[(&str, SetCount)] = counts![
    max_instructions,
    max_tick_instructions,
    max_memory,
    max_group_memory,
    max_total_memory,
    max_outputs,
    max_payload,
    max_tasks,
    max_entities,
    max_vms,
    max_events,
    max_bullets,
    max_bullet_births,
    max_bullet_work,
    max_bullet_depth,
    max_bullet_code,
    max_lua_file_size,
    max_json_file_size
];

/// # Limits
impl HostBuilder {
    setters! {
        /// Lua instructions for one entity in one callback or tick, its tasks included. The default
        /// is 1,000,000.
        ///
        /// 0 disables counting, and with it the per-tick and wall-time limits. That is faster,
        /// but a script can then hang the game, so keep it for scripts that you wrote.
        max_instructions(count: u64) => instructions;
        /// Lua instructions for the whole host, from the start of one tick to the start of the
        /// next. The default is 100,000,000.
        max_tick_instructions(count: u64) => tick_instructions;
        /// Wall time for one callback: a backstop for instructions that are slow. The default is 1 s.
        max_callback_time(time: Duration) => callback_time;
        /// Memory for an enemy's own VM. The default is 8 MiB.
        max_memory(bytes: usize) => memory;
        /// Memory for a group's VM. The default is 256 MiB.
        max_group_memory(bytes: usize) => group_memory;
        /// Memory for all VMs together. The default is 1 GiB. The payloads that the host holds for
        /// scripts may count for a sixteenth as much again.
        max_total_memory(bytes: usize) => total_memory;
        /// Actions, logs, spawns and messages from one entity in one tick. The default is 10,000.
        max_outputs(count: usize) => outputs;
        /// The data that those may carry between them. The default is 1 MiB.
        max_payload(bytes: usize) => payload;
        /// Live tasks, timers and listeners of one entity. The default is 10,000.
        max_tasks(count: usize) => tasks;
        /// Live entities. The default is 2,000,000.
        max_entities(count: usize) => entities;
        /// Live VMs. The default is 10,000.
        max_vms(count: usize) => vms;
        /// Events that the game has not drained yet. The default is 1,000,000.
        max_events(count: usize) => events;
        /// Live native bullets and emitters. A curved laser counts once for each step of its trail. The
        /// default is 1,000,000. They may have three times as many programs, loops and calls in progress.
        max_bullets(count: usize) => bullets.live;
        /// The bullets that bullets fire in one step, and those that scripts and the game fire in one tick.
        /// The default is 100,000.
        max_bullet_births(count: usize) => bullets.births;
        /// The operations of all bullets' programs in one step. The default is 2,000,000. There may be eight
        /// times as many collision tests.
        max_bullet_work(count: usize) => bullets.work;
        /// How deeply one bullet's loops and calls may nest. The default is 1,000.
        max_bullet_depth(levels: usize) => bullets.depth;
        /// The compiled size of all the kinds that live bullets use. The default is 16 MiB.
        max_bullet_code(bytes: usize) => bullets.program_bytes;
        /// The size of a Lua or BulletML file. The default is 1 MiB.
        max_lua_file_size(bytes: usize) => lua_file_size;
        /// The size of a JSON file. The default is 16 MiB.
        max_json_file_size(bytes: usize) => json_file_size;
    }

    /// Sets limits under which a runaway script, or a crowd of them, costs about one frame. They suit a
    /// game that runs mods, with up to about 1,000 scripted enemies in groups or 300 in their own VMs.
    /// It overwrites earlier setters. In an unoptimised build, raise the limit on wall time afterwards.
    ///
    /// | Limit | Value |
    /// |---|---|
    /// | Instructions in one call; in one tick | 20,000; 60,000 |
    /// | Wall time of one call | 5 ms |
    /// | Memory for an own VM; for a group; for all | 512 KiB; 8 MiB; 24 MiB |
    /// | Outputs, and their payload, of one entity in one tick | 1,000; 64 KiB |
    /// | Tasks of one entity; entities; VMs | 256; 20,000; 300 |
    /// | Undrained events | 50,000 |
    /// | Bullets; their births and operations in a step; their kinds | 30,000; 5,000 and 150,000; 1 MiB |
    pub fn strict_limits(self) -> Self {
        self.max_instructions(20_000)
            .max_tick_instructions(60_000)
            .max_callback_time(Duration::from_millis(5))
            .max_memory(512 << 10)
            .max_group_memory(8 << 20)
            .max_total_memory(24 << 20)
            .max_outputs(1000)
            .max_payload(64 << 10)
            .max_tasks(256)
            .max_entities(20_000)
            .max_vms(300)
            .max_events(50_000)
            .max_bullets(30_000)
            .max_bullet_births(5000)
            .max_bullet_work(150_000)
            .max_bullet_code(1 << 20)
    }

    /// How deeply any data may nest. The default is 128, and anything above 256 counts as 256.
    pub fn max_nesting(mut self, levels: usize) -> Self {
        self.limits.nesting = levels.min(NESTING_CEILING);
        self
    }
}
