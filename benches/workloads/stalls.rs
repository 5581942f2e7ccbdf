//! Scripts that make single ticks slow.

use script_host::{HostBuilder, MemoryAssets, ScriptHost, Spawn};

use super::{DT, Work};

/// Each member keeps 200 small tables, and makes a few more in every tick.
const BIG_HEAP: &str = "function on_spawn(e) e.kept = {} for n = 1, 200 do e.kept[n] = { x = n, y = n } end end
    function update(e) e.kept[math.random(200)] = { x = 1, y = 2 } local _ = { e.x, e.y, tostring(e.id) } end";

/// Work that is slow for the instructions that it counts as.
const SLOW_WORK: [(&str, &str); 5] = [
    ("points", "while true do local _ = Vec2(1, 2) + Vec2(3, 4) end"),
    ("walks", "for _ = 1, 15000 do for _ in pairs(e) do end end"),
    ("spawns", "while true do spawn_enemy('case', 0, 0) end"),
    ("tables", "local kept = {} while true do kept = { kept } end"),
    ("errors", "while true do coroutine.resume(coroutine.create(error), 'no') end"),
];

/// The names and bodies of those, and of every hostile case in the tests.
pub fn cases() -> Vec<(String, String)> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scripts/hostile"));
    let hostile = files.unwrap().map(|file| file.unwrap().path()).map(|path| {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        (name, std::fs::read_to_string(path).unwrap())
    });
    hostile.chain(SLOW_WORK.map(|(name, body)| (name.into(), body.into()))).collect()
}

fn ticks(builder: HostBuilder, source: &str, count: usize, spawn: &Spawn) -> Work {
    let builder = builder.assets(MemoryAssets::new().with("case.lua", source));
    let mut host = builder.kind("case", Spawn::script("case.lua")).build().unwrap();
    (0..count).for_each(|_| _ = host.spawn(spawn.clone()).unwrap());
    Box::new(move || {
        host.tick(DT);
        host.drain_events();
    })
}

/// A tick of enemies whose `update(e)` has this body, each in its own VM.
pub fn runaways(builder: HostBuilder, body: &str, count: usize) -> Work {
    ticks(builder, &format!("function update(e) {body} end"), count, &Spawn::kind("case"))
}

/// A tick of a group with a large heap.
pub fn big_heap(count: usize) -> Work {
    ticks(ScriptHost::builder(), BIG_HEAP, count, &Spawn::kind("case").group("all"))
}
