//! Components, controllers, services and mods.

mod errors;
mod events;
mod library;
mod limits;
mod mods;
mod order;
mod reload;
mod scale;

use script_host::serde_json::{Value, json};
use script_host::sim::Sim;
use script_host::{EntityId, Event, HostBuilder, MemoryAssets, Result, ScriptHost, Spawn};

use crate::support::*;

/// Makes a class that prints `name.hook` from each hook, and then runs the hook in `extra`.
const RECORDER: &str = "return function(name, extra)
    local Class = class()
    for _, hook in ipairs { '__init', 'initialize', 'create', 'restore', 'activate', 'post_activate', 'destroy' } do
        Class[hook] = function(self, ...)
            print(name .. '.' .. hook)
            if extra and extra[hook] then extra[hook](self, ...) end
        end
    end
    return Class
end";

const RUNNER: &str = "local Runner = class()
    function Runner:run(_, _, module) return require(module)() end
    return Runner";

/// A game with the mod `m`, whose manifest lists each file by its folder and stem.
struct Game {
    sim: Sim,
    assets: MemoryAssets,
    snippets: usize,
}

impl Game {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::with(ScriptHost::builder(), files)
    }

    /// A path that starts with `/` is from the asset root, and any other from the mod's folder.
    fn with(builder: HostBuilder, files: &[(&str, &str)]) -> Self {
        let assets = MemoryAssets::default();
        let mut manifest = json!({ "info": { "name": "Test", "namespace": "m" } });
        let own =
            [("recorder.lua", RECORDER), ("calls/run.lua", RUNNER), ("kept.lua", "return {}")];
        for &(path, text) in own.iter().chain(files) {
            let file = json!(format!("file({path})"));
            let stem = path.split_once('.').unwrap().0;
            match stem.split_once('/').unwrap_or(("", stem)) {
                ("entities", name) => manifest["aliases"][name] = file,
                ("calls", name) => manifest["functions"][name]["controller"] = file,
                (section @ ("components" | "controllers"), name) => manifest[section][name] = file,
                ("", "init") => manifest["server_init_script"] = file,
                _ => {}
            }
            assets.insert(full_path(path), text);
        }
        if files.iter().all(|&(path, _)| path != "manifest.json") {
            assets.insert(full_path("manifest.json"), manifest.to_string());
        }
        let mut sim = Sim::new(builder.assets(assets.clone()).build().unwrap());
        // Collects what the mods did as they started.
        sim.with_host(|_| {});
        Self { sim, assets, snippets: 0 }
    }

    fn spawn(&mut self, alias: &str) -> Result<EntityId> {
        self.sim.spawn(Spawn::kind(alias))
    }

    /// Runs Lua in a call handler. The table `kept` lasts from one snippet to the next.
    fn try_run(&mut self, source: &str) -> Result<Value> {
        self.snippets += 1;
        let module = format!("snippet{}", self.snippets);
        let text = format!(
            "local kept, entities, events = require 'kept', radiant.entities, radiant.events \
             return function() {source}\nend"
        );
        self.assets.insert(full_path(&format!("{module}.lua")), text);
        let call = |host: &mut ScriptHost| host.call_function("m:run", json!({}), &[json!(module)]);
        self.sim.with_host(call).map(|result| (*result).clone())
    }

    #[track_caller]
    fn run(&mut self, source: &str) -> Value {
        self.try_run(source).unwrap_or_else(|error| panic!("{error}"))
    }

    fn steps(&mut self, ticks: u32) {
        steps(&mut self.sim, ticks);
    }

    /// What was printed since the last look, with `fault` in the place of each fault.
    fn printed(&mut self) -> String {
        let words = self.sim.take_events().into_iter().filter_map(|timed| match timed.event {
            Event::Log { message, .. } => Some(message.replace('\t', ",")),
            Event::Fault(fault) => {
                println!("{fault}");
                Some("fault".into())
            }
            _ => None,
        });
        words.collect::<Vec<_>>().join(" ")
    }

    fn edit(&mut self, path: &str, text: &str) -> Result<()> {
        self.assets.insert(full_path(path), text);
        self.sim.with_host(|host| host.reload(&full_path(path)))
    }
}

fn full_path(path: &str) -> String {
    path.strip_prefix('/').map_or_else(|| format!("scripts/mods/m/{path}"), str::to_owned)
}

/// The source of a class that records its hooks, with more to do in those that `extra` lists.
fn recording(name: &str, extra: &str) -> String {
    format!("return require 'recorder' ('{name}', {{ {extra} }})")
}

/// The source of a class `C` with these methods.
fn class(methods: &str) -> String {
    format!("local C = class() {methods}\nreturn C")
}

/// A game whose `m:e` has one component, `m:a`, with these methods.
fn one_component(methods: &str) -> Game {
    Game::new(&[("components/a.lua", &class(methods)), ("entities/e.json", ONLY_A)])
}

const ONLY_A: &str = r#"{ "components": { "m:a": {} } }"#;

/// An init script that starts `services/director.lua`.
const INIT: &str = "local mod = {}
    radiant.events.listen(mod, 'radiant:init', function()
        radiant.service_creator.create_services(mod, 'm', { { director = 'services.director' } })
    end)
    return mod";

fn on_a_small_stack(body: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(1 << 20).spawn(body).unwrap().join().unwrap();
}
