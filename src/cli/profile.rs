//! `run --profile`: what each script costs.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use crate::text::one_line;
use crate::{Name, ScriptHost, ScriptStats};

/// Sampling walks every entity, so it is not done each tick.
const SAMPLE_EVERY: u64 = 10;

/// The host's totals, with peaks, as a dead enemy has no memory left to report.
#[derive(Default)]
pub struct Profile {
    peaks: FxHashMap<Name, Peak>,
    scripts: Vec<ScriptStats>,
    ticks: u64,
}

#[derive(Clone, Copy, Default)]
struct Peak {
    entities: usize,
    memory: usize,
}

impl Profile {
    pub fn ticked(&mut self, host: &ScriptHost) {
        if self.ticks.is_multiple_of(SAMPLE_EVERY) {
            self.sample(host);
        }
        self.ticks += 1;
    }

    pub fn sample(&mut self, host: &ScriptHost) {
        self.scripts = host.stats().scripts;
        for script in &self.scripts {
            let peak = self.peaks.entry(script.name.clone()).or_default();
            peak.entities = peak.entities.max(script.entities);
            peak.memory = peak.memory.max(script.memory);
        }
    }

    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        if self.scripts.is_empty() {
            return writeln!(out, "\nprofile: no Lua ran");
        }
        writeln!(
            out,
            "\n  total ms    us/tick      calls  instructions  peak KiB  entities  script"
        )?;
        for ScriptStats { name, calls, instructions, time, .. } in &self.scripts {
            let Peak { entities, memory } = self.peaks.get(name).copied().unwrap_or_default();
            let total = time.as_secs_f64() * 1e3;
            let per_tick = total * 1e3 / self.ticks.max(1) as f64;
            let (memory, name) = (memory.div_ceil(1024), one_line(name));
            writeln!(
                out,
                "{total:10.2} {per_tick:10.1} {calls:10} {instructions:13} {memory:9} {entities:9}  {name}"
            )?;
        }
        Ok(())
    }
}
