//! What stays the same for a whole seed: its files, scripts and limits.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use script_host::serde_json::json;
use script_host::{HostBuilder, MemoryAssets, ScriptHost};

use crate::seeded::dice::Dice;

pub const COMPONENTS: [&str; 4] = ["m:armour", "m:brittle", "m:nest", "m:restless"];
pub const STAGE: &str = "scripts/raid.stage.lua";
pub const SETTING: &str = "difficulty";
pub const SERVICE: &str = "m:census";

/// The files in `tests/scripts/model`, by their paths from there.
pub static FILES: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts/model");
    let (mut files, mut pending) = (BTreeMap::new(), vec![root.clone()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            files.insert(name, std::fs::read_to_string(path).unwrap());
        }
    }
    files
});

/// Which scripts a seed may spawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cast {
    /// Those whose whole state is saved, and whose hooks change nothing in a load.
    Saveable,
    /// Also those with tasks, phases, watches and busy `on_restore` callbacks.
    All,
}

impl Cast {
    pub fn kinds(self) -> &'static [&'static str] {
        match self {
            Self::Saveable => &["drone", "drone", "sleeper", "fish", "m:knight", "carrier"],
            Self::All => &[
                "drone", "sleeper", "fish", "m:knight", "boss", "boss", "mover", "m:imp", "carrier",
            ],
        }
    }
}

/// Whether a fault's callback is one of the scripts' listeners or traces.
pub fn is_listener(callback: &str) -> bool {
    ["radiant:entity:", "m:ping", "trace"].iter().any(|name| callback.contains(name))
}

#[derive(Debug)]
pub struct Setup {
    pub cast: Cast,
    seed: u64,
    integrate: bool,
    instructions: u64,
    tick_instructions: u64,
    memory: usize,
    outputs: usize,
    tasks: usize,
    entities: usize,
    vms: usize,
    events: usize,
    bullets: usize,
    native_bullets: bool,
    /// Shared by the host, its twin and the replicas.
    pub assets: MemoryAssets,
}

impl Setup {
    pub fn choose(dice: &mut Dice) -> Self {
        let instructions = 3_000 + 100 * dice.below(100) as u64;
        Self {
            cast: dice.pick(&[Cast::Saveable, Cast::All]),
            seed: dice.below(1000) as u64,
            integrate: !dice.one_in(8),
            instructions,
            tick_instructions: instructions * dice.pick(&[4, 10, 1000]),
            memory: dice.pick(&[1 << 20, 2 << 20]),
            outputs: dice.pick(&[5, 12, 100]),
            tasks: dice.pick(&[6, 12, 50]),
            entities: dice.pick(&[6, 12, 24]),
            vms: dice.pick(&[3, 8]),
            events: dice.pick(&[40, 10_000, 10_000]),
            bullets: dice.pick(&[60, 400]),
            native_bullets: dice.one_in(2),
            assets: FILES.iter().collect(),
        }
    }

    /// A builder with the files, and with no limit but the defaults.
    pub fn client_builder(&self) -> HostBuilder {
        let never = Duration::from_secs(3600);
        ScriptHost::builder().assets(self.assets.clone()).max_callback_time(never)
    }

    pub fn builder(&self) -> HostBuilder {
        self.client_builder()
            .seed(self.seed)
            // An ordinary load keeps a setting that the save lacks, and would then change the checksum.
            .setting(SETTING, json!(1))
            .integrate(self.integrate)
            .max_instructions(self.instructions)
            .max_tick_instructions(self.tick_instructions)
            .max_memory(self.memory)
            .max_group_memory(self.memory)
            .max_outputs(self.outputs)
            .max_tasks(self.tasks)
            .max_entities(self.entities)
            .max_vms(self.vms)
            .max_events(self.events)
            .max_bullets(self.bullets)
            .max_bullet_births(self.bullets / 2)
            .max_bullet_work(self.bullets * 10)
            .native_bullets(self.native_bullets)
    }
}
