//! Saves and loads, of both sorts.

use std::hint::black_box;

use script_host::{MemoryAssets, Result, Save, ScriptHost, Spawn};

use super::{DT, Work};

/// `ScriptHost::save` or `ScriptHost::save_exact`.
pub type Sort = fn(&mut ScriptHost) -> Result<Save>;

pub fn saves(mut host: ScriptHost, sort: Sort) -> Work {
    Box::new(move || _ = black_box(sort(&mut host).unwrap()))
}

pub fn loads(mut host: ScriptHost, sort: Sort) -> Work {
    let save = sort(&mut host).unwrap();
    Box::new(move || host.load(&save).unwrap())
}

/// A group whose members each have a task, which waits inside a loop and a call.
pub fn tasks(count: usize) -> ScriptHost {
    let source = "local function volley(entity, shots)
            for shot = 1, shots do
                spawn_bullet(entity.x, entity.y, -1, 0, 100 + shot)
                wait(0.5)
            end
        end
        function on_spawn(entity) fork(function() while true do volley(entity, 3) end end) end";
    let builder = ScriptHost::builder().assets(MemoryAssets::new().with("gunner.lua", source));
    let mut host = builder.max_group_memory(256 << 20).build().unwrap();
    for _ in 0..count {
        host.spawn(Spawn::script("gunner.lua").group("gunners")).unwrap();
        host.tick(0.0);
        host.drain_events();
    }
    host.tick(DT);
    host
}
