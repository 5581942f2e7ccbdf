//! Saving and loading.

mod aftermath;
mod closures;
mod components;
mod damage;
mod exact;
mod exactness;
mod fixture;
mod patches;
mod values;
mod variants;
mod version_2;

use script_host::{Event, Save, ScriptHost};

const DT: f32 = 1.0 / 60.0;

/// A save that has been through bytes, as one for another process would.
#[track_caller]
fn save(host: &mut ScriptHost) -> Save {
    Save::from_bytes(&host.save().unwrap().to_bytes()).unwrap()
}

fn logs(host: &mut ScriptHost) -> Vec<String> {
    let line = |event| match event {
        Event::Log { message, .. } => Some(message),
        Event::Fault(fault) => panic!("{fault}"),
        _ => None,
    };
    host.drain_events().filter_map(line).collect()
}
