//! Hot reload of a mod's files.

use super::*;

const FILE: &str = "components/a.lua";

#[test]
fn a_reload_changes_methods_on_live_instances_and_keeps_their_variables() {
    let source = class(
        "function C:initialize() self._sv.count = 0 end
         function C:activate()
            radiant.events.listen(radiant, 'x', self, self.bump)
            radiant.set_interval('beat', 1, radiant.bind(self, 'bump'))
         end
         function C:bump() self._sv.count = self._sv.count + 1 print(self._sv.count) end
         radiant.events.listen(radiant, 'y', function() print('old') end)",
    );
    let mut game = Game::new(&[(FILE, &source), ("entities/e.json", ONLY_A)]);
    game.run("kept.a = entities.create_entity('m:e'):get_component('m:a') kept.a:bump()");
    let edited = source.replace("+ 1", "+ 10").replace("old", "new");
    for _ in 0..2 {
        game.edit(FILE, &edited).unwrap();
    }
    game.run("kept.a:bump() events.trigger(radiant, 'y') events.trigger(radiant, 'x')");
    game.steps(60);
    assert_eq!(game.printed(), "1 11 new 21 31");
}

#[test]
fn a_reload_gives_live_instances_a_new_hook_and_a_new_base() {
    let mut game = Game::new(&[
        (FILE, "return class(require 'base')"),
        ("base.lua", &class("")),
        ("entities/e.json", ONLY_A),
    ]);
    let id = game.spawn("m:e").unwrap();
    game.edit("base.lua", &class("function C:destroy() print('destroy') end")).unwrap();
    game.sim.with_host(|host| host.despawn(id)).unwrap();
    assert_eq!(game.printed(), "destroy");
}

#[test]
fn a_reload_that_fails_keeps_the_old_listener_alone() {
    let source = "radiant.events.listen(radiant, 'y', function() print('old') end)";
    let mut game = one_component(source);
    game.spawn("m:e").unwrap();
    game.edit(FILE, &(source.replace("old", "new") + " error('typo')")).unwrap_err();
    game.run("events.trigger(radiant, 'y')");
    assert_eq!(game.printed(), "fault old");
}

#[test]
fn a_file_s_listener_on_its_own_table_survives_a_reload() {
    let source = "local mod, heard = { total = 0 }, 0
        function mod:count() self.total = self.total + 1 print('old', self.total) end
        radiant.events.listen(mod, 'x', mod, mod.count)
        radiant.events.listen(mod, 'x', function() heard = heard + 1 print(heard) end)
        return mod";
    let mut game = Game::new(&[("init.lua", source)]);
    game.run("events.trigger(m, 'x')");
    for _ in 0..2 {
        game.edit("init.lua", &source.replace("old", "new")).unwrap();
        game.run("events.trigger(m, 'x')");
    }
    assert_eq!(game.printed(), "old,1 1 new,2 2 new,3 3");
}

#[test]
fn a_reload_revives_a_failed_listener_and_a_failed_interval() {
    let source = class(
        "function C:activate()
            radiant.events.listen(radiant, 'x', self, self.act)
            radiant.set_interval('beat', 1, radiant.bind(self, 'act'))
         end
         function C:act() error('acted') end",
    );
    let mut game = Game::new(&[(FILE, &source), ("entities/e.json", ONLY_A)]);
    game.spawn("m:e").unwrap();
    game.run("events.trigger(radiant, 'x')");
    game.sim.run(3.5);
    assert_eq!(game.printed(), "fault fault");
    game.edit(FILE, &source.replace("error", "print")).unwrap();
    game.run("events.trigger(radiant, 'x')");
    game.sim.run(1.0);
    assert_eq!(game.printed(), "acted acted");
}

#[test]
fn a_removed_component_is_no_reason_to_revive_its_entity_with_or_without_a_load() {
    let script =
        "function update(e) e:add_component('m:a') e:remove_component('m:a') error('broken') end";
    for is_loaded in [false, true] {
        let mut game =
            Game::new(&[(FILE, &class("")), ("init.lua", "return {}"), ("/e.lua", script)]);
        let id = game.sim.spawn(Spawn::script("e.lua").group("world")).unwrap();
        game.steps(1);
        assert_contains(only_fault(&game.sim), "broken");
        if is_loaded {
            game.sim.with_host(|host| host.save().and_then(|save| host.load(&save))).unwrap();
        }
        game.edit("init.lua", "return { edited = true }").unwrap();
        assert!(game.sim.host().is_suspended(id), "loaded: {is_loaded}");
    }
}
