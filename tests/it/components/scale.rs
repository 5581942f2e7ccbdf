//! Many entities and controllers.

use super::*;

fn crowd(builder: HostBuilder, methods: &str) -> ScriptHost {
    let source = class(methods);
    let files = [
        (
            "scripts/mods/m/manifest.json",
            r#"{ "aliases": { "e": "file(e)" }, "controllers": { "c": "file(c)" },
                 "components": { "a": "file(a)", "b": "file(a)", "c": "file(a)" } }"#,
        ),
        ("scripts/mods/m/e.json", r#"{ "components": { "m:a": {}, "m:b": {}, "m:c": {} } }"#),
        ("scripts/mods/m/a.lua", &source),
        ("scripts/mods/m/c.lua", &class("function C:initialize() self._sv.self = self end")),
    ];
    builder.assets(files.into_iter().collect::<MemoryAssets>()).build().unwrap()
}

#[test]
fn a_tick_of_ten_thousand_idle_entities_runs_no_lua_and_allocates_nothing() {
    let mut host = crowd(
        ScriptHost::builder(),
        "function C:initialize() self._sv.n = 1 end
         function C:activate()
            -- From here on, any look at the component or its class would show.
            setmetatable(self, { __index = function(_, key) if key ~= 'post_activate' then print(key) end end })
         end",
    );
    for _ in 0..10_000 {
        host.spawn(Spawn::kind("m:e")).unwrap();
    }
    host.tick(0.1);
    assert_eq!(host.drain_events().count(), 10_000);
    let allocations = allocation_counter::measure(|| (0..20).for_each(|_| host.tick(0.1)));
    assert_eq!((allocations.count_total, host.drain_events().count()), (0, 0));
}

#[test]
fn memory_is_flat_over_many_entities_and_dropped_controllers() {
    let mut host = crowd(
        ScriptHost::builder(),
        "function C:activate()
            self._sv.helper = radiant.create_controller('m:c')
            self._sv.helper.__saved_variables:trace():on_changed(function() end)
            self._sv.helper.__saved_variables:mark_changed()
            radiant.events.listen(radiant, 'x', self, self.activate)
            radiant.events.trigger_async(self, 'y')
            radiant.set_timer('far', 1e6, radiant.bind(self, 'activate'))
            self._entity:watch('health', print)
         end",
    );
    let mut play = |cycles| {
        for _ in 0..cycles {
            let id = host.spawn(Spawn::kind("m:e")).unwrap();
            host.tick(0.1);
            host.despawn(id).unwrap();
            assert_eq!(host.drain_events().count(), 2);
        }
    };
    play(200);
    // The allowance is for garbage that is not collected yet.
    let growth = allocation_counter::measure(|| play(3_000)).bytes_current;
    assert!(growth < 150_000, "{growth}");
}
