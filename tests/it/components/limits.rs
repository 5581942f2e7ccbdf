//! The sandbox's promise, for hooks, listeners and timers.

use script_host::FaultKind;

use super::*;

fn tight(methods: &str) -> Game {
    let builder = ScriptHost::builder()
        .max_instructions(20_000)
        .max_tick_instructions(500_000)
        .max_tasks(200)
        .max_outputs(200)
        .max_entities(500);
    Game::with(builder, &[("components/a.lua", &class(methods)), ("entities/e.json", ONLY_A)])
}

/// The kind of the first fault when `activate` runs `body` and the entity then lives and ends.
fn first_fault(body: &str) -> FaultKind {
    let mut game = tight(&format!(
        "local events, entities = radiant.events, radiant.entities
         local function spin() while true do pcall(function() while true do end end) end end
         function C:activate() {body} end"
    ));
    let kind = match game.spawn("m:e") {
        Err(error) => Some(script_host::Fault::from(error).kind),
        Ok(id) => {
            game.steps(20);
            game.sim.with_host(|host| host.despawn(id)).ok();
            game.sim.faults().next().map(|fault| fault.kind)
        }
    };
    game.sim.with_host(ScriptHost::clear);
    assert_eq!(game.run("return 1"), 1, "{body}");
    kind.unwrap_or_else(|| panic!("no fault from {body}"))
}

#[test]
fn a_loop_anywhere_meets_the_budget() {
    for body in [
        "spin()",
        "self.destroy = spin",
        "self.destroy = spin pcall(entities.destroy_entity, self._entity)",
        "radiant.set_interval('r', 0.01, spin)",
        "events.listen(self, 'x', spin) pcall(events.trigger, self, 'x')",
        "events.listen(self, 'x', spin) events.trigger_async(self, 'x')",
        "self._entity:watch('n', spin) self._entity.n = 1",
        "self.__saved_variables:trace():on_changed(spin) self.__saved_variables:mark_changed()",
        "radiant.log.create_logger('t'):info('%s', setmetatable({}, { __tostring = spin }))",
        "class(setmetatable({}, { __index = spin }))()",
    ] {
        assert_eq!(first_fault(body), FaultKind::Budget, "{body}");
    }
}

#[test]
fn recursion_anywhere_ends_in_a_fault() {
    on_a_small_stack(|| {
        for body in [
            "events.listen(self, 'x', function() events.trigger(self, 'x') end) events.trigger(self, 'x')",
            "local trace = self.__saved_variables:trace()
             trace:on_changed(function() trace:push_object_state() end):push_object_state()",
            "self.again = radiant.bind(self, 'activate') self.again.method = 'again' self.again()",
            "local Class = class() Class.__init = Class Class()",
            "self._entity:remove_component('m:a') self._entity:add_component('m:a')",
            "function self.destroy() entities.destroy_entity(entities.create_entity('m:e')) end",
            "events.listen(radiant, 'radiant:entity:post_create', function() entities.create_entity() end)",
        ] {
            assert_ne!(first_fault(body), FaultKind::Memory, "{body}");
        }
    });
}

#[test]
fn whatever_multiplies_meets_a_limit() {
    on_a_small_stack(|| {
        for body in [
            "local function split() for _ = 1, 2 do radiant.set_timer('r', 0, split) end end split()",
            "events.listen(self, 'x', function() for _ = 1, 2 do events.trigger_async(self, 'x') end end)
             events.trigger_async(self, 'x')",
            "for _ = 1, 190 do events.listen(self, 'x', function() end) end
             for _ = 1, 190 do events.trigger_async(self, 'x') end",
            "while true do events.listen(self, 'x', print) end",
            "while true do self.__saved_variables:trace() end",
            "radiant.set_interval('r', 0.01, function() entities.create_entity('m:e') end)",
        ] {
            let kind = first_fault(body);
            assert!(matches!(kind, FaultKind::Quota | FaultKind::Budget), "{body}: {kind}");
        }
    });
}

#[test]
fn an_entity_that_makes_two_of_itself_and_ignores_failure_stops_at_the_limit() {
    on_a_small_stack(|| {
        let mut game = tight(
            "function C:create() for _ = 1, 2 do pcall(radiant.entities.create_entity, 'm:e') end end",
        );
        game.spawn("m:e").unwrap();
        assert!((2..=500).contains(&game.sim.host().len()));
    });
}

#[test]
fn a_listener_that_loops_does_not_take_the_sender_with_it() {
    let mut game = tight(
        "function C:activate() radiant.events.listen(radiant, 'x', function() while true do end end) end",
    );
    let id = game.spawn("m:e").unwrap();
    assert_eq!(game.run("events.trigger(radiant, 'x') events.trigger(radiant, 'x') return 1"), 1);
    assert_eq!(only_fault(&game.sim).entity, Some(id));
}

#[test]
fn listeners_of_many_owners_count_against_the_host_s_memory() {
    let source =
        class("function C:activate() for _ = 1, 1000 do self.__saved_variables:trace() end end");
    let builder = ScriptHost::builder().max_total_memory(4 << 20);
    let mut game =
        Game::with(builder, &[("components/a.lua", &source), ("entities/e.json", ONLY_A)]);
    let error = (0..50).find_map(|_| game.spawn("m:e").err()).expect("no limit was met");
    assert_contains(error, "max_total_memory");
}

#[test]
fn listeners_that_have_failed_cost_a_trigger_nothing() {
    let mut game = tight("");
    let triggers = game.run(
        "for _ = 1, 150 do events.listen(kept, 'x', error) end
         local count = 0
         for _ = 1, 500 do events.trigger(kept, 'x') count = count + 1 end
         return count",
    );
    assert_eq!((triggers, game.sim.faults().count()), (json!(500), 150));
}
