//! Snapshots, deltas, replicas and renderers.

mod agreement;
mod convergence;
mod damage;
mod nesting;
mod renderers;
mod traffic;

use script_host::serde_json::Value;
use script_host::{Delta, EntityId, Event, HostBuilder, Replica, ScriptHost, Snapshot, Spawn};

use crate::support::builder;

const BAG: &str = "m:bag";
const MANIFEST: &str = r#"{
    "info": {"name": "M", "namespace": "m"},
    "components": {"bag": "file(plain)"},
    "controllers": {"box": "file(plain)", "rebuilt": "file(rebuilt)"},
    "component_renderers": {"bag": "file(renderer)"}
}"#;
const REBUILT: &str = "local C = class()
    function C:initialize() self._sv = { shown = 1, _secret = 'secret' } end
    return C";

/// A mod whose component `m:bag` has this renderer. `enemy.lua` runs `script`.
fn world(script: &str, renderer: &str) -> HostBuilder {
    builder(&[
        ("enemy.lua", &format!("function update() end\n{script}")),
        ("scripts/mods/m/manifest.json", MANIFEST),
        ("scripts/mods/m/plain.lua", "return class()"),
        ("scripts/mods/m/rebuilt.lua", REBUILT),
        ("scripts/mods/m/renderer.lua", &format!("local R = class()\n{renderer}\nreturn R")),
    ])
}

fn carrier() -> Spawn {
    Spawn::script("enemy.lua").group("world").component(BAG, Value::Object(Default::default()))
}

/// A server with one entity that has a bag, and a replica that has joined it.
struct Pair {
    server: ScriptHost,
    replica: Replica,
    id: EntityId,
    edits: usize,
}

impl Pair {
    /// Each of `edits` is Lua that sees `entity`, `bag` and `sv`.
    fn new(edits: &[&str], renderer: &str) -> Self {
        let function = |(index, edit)| {
            format!(
                "function edit{index}(entity)
                    local bag = entity:get_component('m:bag')
                    local sv = bag and bag._sv
                    if bag then bag.__saved_variables:mark_changed() end
                    {edit}
                end\n"
            )
        };
        let script: String = edits.iter().enumerate().map(function).collect();
        let mut server = world(&script, "").build().unwrap();
        let id = server.spawn(carrier()).unwrap();
        let mut replica = world("", renderer).build_replica().unwrap();
        join(&mut server, &mut replica);
        Self { server, replica, id, edits: 0 }
    }

    /// Makes the next edit, and takes the delta.
    fn edit(&mut self) -> Delta {
        self.server.call(self.id, &format!("edit{}", self.edits), &[]).unwrap();
        self.edits += 1;
        self.server.take_delta()
    }

    /// Makes the next edit and sends it. Gives the bytes that travelled.
    fn send_edit(&mut self) -> Vec<u8> {
        let bytes = self.edit().to_bytes();
        self.replica.apply_delta(&Delta::from_bytes(&bytes).unwrap()).unwrap();
        bytes
    }

    fn data(&self) -> Value {
        (*self.replica.component_data(self.id, BAG).unwrap()).clone()
    }
}

fn join(server: &mut ScriptHost, replica: &mut Replica) -> Vec<u8> {
    let bytes = server.snapshot().to_bytes();
    replica.apply_snapshot(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
    bytes
}

#[track_caller]
fn assert_no_secret(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    assert!(!text.contains("secret"), "{text:?}");
}

#[track_caller]
fn assert_no_fault(mut events: impl Iterator<Item = Event>) {
    assert_eq!(events.find(|event| matches!(event, Event::Fault(_))), None);
}
