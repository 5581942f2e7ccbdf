//! What the tests share.

use script_host::serde_json::Value;
use script_host::sim::Sim;
use script_host::{EntityId, Event, Fault, HostBuilder, MemoryAssets, ScriptHost, Spawn};

/// A builder whose assets are these paths and texts. A call may take five minutes, so that a slow
/// machine or valgrind changes no result.
pub fn builder(files: &[(&str, &str)]) -> HostBuilder {
    ScriptHost::builder()
        .assets(files.iter().copied().collect::<MemoryAssets>())
        .max_callback_time(std::time::Duration::from_secs(300))
}

pub fn sim(files: &[(&str, &str)]) -> Sim {
    Sim::new(builder(files).build().unwrap())
}

/// A game with one enemy at 700, 300 that runs `source` as `enemy.lua`.
pub fn enemy(source: &str) -> (Sim, EntityId) {
    let mut sim = sim(&[("enemy.lua", source)]);
    let id = sim.spawn(Spawn::script("enemy.lua").at([700.0, 300.0])).unwrap();
    (sim, id)
}

pub fn steps(sim: &mut Sim, ticks: u32) {
    (0..ticks).for_each(|_| sim.step());
}

/// What scripts have printed.
pub fn logs(sim: &Sim) -> Vec<&str> {
    let lines = sim.events().iter().filter_map(|timed| match &timed.event {
        Event::Log { message, .. } => Some(message.as_str()),
        _ => None,
    });
    lines.collect()
}

pub fn field(sim: &mut Sim, id: EntityId, name: &str) -> Value {
    (*sim.with_host(|host| host.field(id, name)).unwrap()).clone()
}

#[track_caller]
pub fn only_fault(sim: &Sim) -> Fault {
    let faults: Vec<_> = sim.faults().collect();
    assert_eq!(faults.len(), 1, "{faults:#?}");
    faults[0].clone()
}

#[track_caller]
pub fn assert_no_faults(sim: &Sim) {
    assert_eq!(sim.faults().map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
}

#[track_caller]
pub fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{text:?} does not contain {part:?}");
}

/// The names and texts of the files in a folder of `tests/scripts`, in order.
pub fn lua_files(folder: &str) -> Vec<(String, String)> {
    let folder =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts").join(folder);
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let entry = entry.unwrap();
        (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap())
    };
    let mut files: Vec<_> = std::fs::read_dir(folder).unwrap().map(read).collect();
    files.sort();
    files
}

/// The fenced samples of one language in a page of the manual.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("{}/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)).map(Into::into).collect()
}

/// Writes these paths and texts under `root`, with the folders that they need.
#[cfg(feature = "hot-reload")]
pub fn write_files(root: &std::path::Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        let path = root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
}
