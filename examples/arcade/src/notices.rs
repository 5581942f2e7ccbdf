//! Text for the player and the script's author: captions, messages and faults.

use std::error::Error;

use script_host::text::one_line;
use script_host::{Fault, FaultKind, ScriptHost};

const MOST_LINES: usize = 4;
const FAULT_SECONDS: f32 = 6.0;

pub struct Line {
    pub text: String,
    pub colour: u32,
    pub seconds_left: f32,
}

#[derive(Default)]
pub struct Notices {
    pub lines: Vec<Line>,
    /// Each with the seconds for which it has shown.
    pub faults: Vec<(Fault, f32)>,
}

impl Notices {
    pub fn caption(&mut self, sound: &str) {
        self.push(format!("[{}]", sound.replace('_', " ")), 0xcfe3f5, 1.8);
    }

    pub fn info(&mut self, text: String) {
        self.push(text, 0x7dff8a, 3.0);
    }

    pub fn error(&mut self, text: String) {
        eprintln!("{}", one_line(&text));
        self.push(text, 0xff8a8a, 7.0);
    }

    pub fn report(&mut self, what: &str, result: Result<(), Box<dyn Error>>) {
        match result {
            Ok(()) => self.info(format!("{what} done")),
            Err(error) => self.error(format!("{what} failed: {error}")),
        }
    }

    pub fn fault(&mut self, fault: Fault) {
        eprintln!("{fault}");
        self.faults.retain(|(old, _)| old.file != fault.file || old.entity != fault.entity);
        self.faults.push((fault, 0.0));
    }

    pub fn reloaded(&mut self, path: &str) {
        self.faults.retain(|(fault, _)| fault.file.as_deref() != Some(path));
        self.info(format!("Reloaded {path}"));
    }

    /// A broken file is still broken after a load or a restart, though its last good code runs.
    pub fn forget_entities(&mut self) {
        self.faults.retain(|(fault, _)| fault.kind == FaultKind::Load);
    }

    /// A fault stays while its file is broken or its enemy or stage is suspended.
    pub fn age(&mut self, seconds: f32, host: &ScriptHost) {
        self.lines.retain_mut(|line| {
            line.seconds_left -= seconds;
            line.seconds_left > 0.0
        });
        self.faults.retain_mut(|(fault, shown)| {
            *shown += seconds;
            *shown < FAULT_SECONDS
                || fault.kind == FaultKind::Load
                || fault.entity.is_some_and(|id| host.is_suspended(id))
                || host.stages().any(|(id, _)| host.stage_fault(id) == Some(fault))
        });
    }

    fn push(&mut self, text: String, colour: u32, seconds_left: f32) {
        self.lines.retain(|line| line.text != text);
        if self.lines.len() == MOST_LINES {
            self.lines.remove(0);
        }
        self.lines.push(Line { text, colour, seconds_left });
    }
}
