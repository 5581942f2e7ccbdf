//! Versions, defaults and the order of hooks in a load.

use script_host::serde_json::json;
use script_host::{ScriptHost, Spawn};

use super::{DT, logs, save};
use crate::support::{assert_contains, builder};

/// A host whose mod has `part` as a component and a controller, and `service` as a service.
fn host(part: &str, service: &str) -> ScriptHost {
    let manifest = r#"{ "server_init_script": "file(init)", "controllers": { "helper": "file(part)" },
        "components": { "a": "file(part)", "b": "file(part)" } }"#;
    let init = "local mod = {}
        radiant.events.listen(mod, 'radiant:init', function()
            radiant.service_creator.create_services(mod, 'm', { { clerk = 'service' } })
        end)
        radiant.events.listen(mod, 'radiant:game_loaded', function() print('game_loaded') end)
        return mod";
    let [part, service] = [part, service].map(|body| format!("local C = class() {body} return C"));
    let files = [
        ("scripts/mods/m/manifest.json", manifest),
        ("scripts/mods/m/init.lua", init),
        ("scripts/mods/m/part.lua", &part),
        ("scripts/mods/m/service.lua", &service),
    ];
    builder(&files).build().unwrap()
}

fn with_a() -> Spawn {
    Spawn::kind("worker").component("m:a", json!({}))
}

#[test]
fn version_0_loads_through_three_later_versions() {
    let version = |latest: u32| {
        let body = "function C:get_version() return LATEST end
            function C:initialize() self._sv._tools, self._sv.steps = nil, '' end
            function C:fixup_post_load(old)
                assert(old.boss == self._entity and self._sv.boss == old.boss)
                if old.version < 1 then self._sv._tools = old.tools end
                for step = old.version + 1, LATEST do self._sv.steps = self._sv.steps .. step end
                self._migrated = true
            end
            function C:restore() print(self._migrated, self._sv._tools[1], self._sv.steps, self._sv.version) end";
        host(&body.replace("LATEST", &latest.to_string()), "")
    };
    let mut first =
        host("function C:create() self._sv.tools, self._sv.boss = { 'axe' }, self._entity end", "");
    first.spawn(with_a()).unwrap();
    for route in [&[3][..], &[1, 2, 3], &[2, 3]] {
        let (mut saved, mut lines) = (save(&mut first), Vec::new());
        for &latest in route {
            let mut next = version(latest);
            next.load(&saved).unwrap();
            (saved, lines) = (save(&mut next), logs(&mut next));
        }
        assert_eq!(lines[0], "true\taxe\t123\tnil");
        let mut same = version(3);
        same.load(&saved).unwrap();
        assert_eq!(logs(&mut same)[0], "nil\taxe\t123\tnil");
    }
}

#[test]
fn nil_field_stays_nil_and_new_field_keeps_its_default() {
    let mut old = host(
        "function C:initialize() self._sv.cleared, self._sv.never = 1, nil end
         function C:create() self._sv.cleared, self._sv.undeclared = nil, 2 end",
        "",
    );
    let id = old.spawn(with_a()).unwrap();
    let mut new = host(
        "function C:initialize() self._sv.cleared, self._sv.never, self._sv.new = 7, 8, 9 end",
        "",
    );
    new.load(&save(&mut old)).unwrap();
    assert_eq!(*new.component_data(id, "m:a").unwrap(), json!({ "undeclared": 2, "new": 9 }));
}

#[test]
fn each_stage_of_a_load_ends_for_the_whole_world_before_the_next() {
    let stages = ["initialize", "fixup_post_load", "restore", "activate", "post_activate"];
    let part = "function C:create()
        if self._entity then self._sv.helper = radiant.create_controller('m:helper') end
    end";
    let mut old = host(part, "");
    for _ in 0..2 {
        old.spawn(with_a().component("m:b", json!({}))).unwrap();
    }
    let hooks = ["__init", "create"].iter().chain(&stages);
    let traced: String =
        hooks.map(|hook| format!("function C:{hook}() print('{hook}') end ")).collect();
    let traced = traced + "function C:get_version() return 1 end";
    let mut new = host(&traced, &traced);
    new.load(&save(&mut old)).unwrap();

    // Four components, their four controllers and the service, whose `__init` precedes the reset.
    let mut expected = vec!["__init"; 8];
    expected.extend(stages.iter().flat_map(|&stage| [stage; 9]).chain(["game_loaded"]));
    assert_eq!(logs(&mut new), expected);
}

#[test]
fn failing_hook_fails_the_load_and_names_the_component() {
    let mut old = host("", "");
    old.spawn(with_a()).unwrap();
    for hook in ["__init", "initialize", "restore", "activate", "post_activate"] {
        let mut new = host(&format!("function C:{hook}() error('no way') end"), "");
        assert_contains(new.load(&save(&mut old)).unwrap_err(), &format!("m:a.{hook}"));
        assert!(new.is_empty());
    }
}

#[test]
fn set_of_controllers_keeps_its_order_in_pairs() {
    let part = "function C:create(n)
            self._sv.n, self._sv.set = n, {}
            for n = 1, n and 0 or 9 do self._sv.set[radiant.create_controller('m:helper', n)] = true end
        end
        function C:post_activate() for helper in pairs(self._sv.set) do print(helper._sv.n) end end";
    let (mut old, mut new) = (host(part, ""), host(part, ""));
    old.spawn(with_a()).unwrap();
    new.load(&save(&mut old)).unwrap();
    assert_eq!(
        [logs(&mut old).concat(), logs(&mut new).concat()],
        ["123456789", "123456789game_loaded"]
    );
}

#[test]
fn sv_that_initialize_replaces_keeps_its_identity() {
    let part = "function C:initialize() self._sv = { count = 0, fresh = true } end
        function C:create() self._sv.count, self._sv.me, self._sv.fresh = 5, self._sv, nil end
        function C:restore() print(self._sv.count, self._sv.me == self._sv, self._sv.fresh) end";
    let (mut old, mut new) = (host(part, ""), host(part, ""));
    old.spawn(with_a()).unwrap();
    old.tick(DT);
    new.load(&save(&mut old)).unwrap();
    assert_eq!(logs(&mut new)[0], "5\ttrue\tnil");
}
