//! The `entity` table, alone and in a group.

use script_host::glam::Vec2;
use script_host::serde_json::json;
use script_host::{FaultKind, Spawn};

use crate::support::*;

/// An entity is marshalled in one way if it has an `update`, and in another if it has none.
const BOTH_WAYS: [&str; 2] = ["", "function update() end"];

#[test]
fn fields_persist_and_motion_is_read_and_written_in_every_callback() {
    for update in BOTH_WAYS {
        let (mut sim, id) = enemy(&format!(
            "{update}
            function on_spawn(entity, params)
              first, first_params = entity, params
              entity.vx, entity.rotation, entity.note = 60, 90, 'kept'
              print(entity.phase, entity.phase_timer, entity.shoot_timer, entity.angle, entity.x)
            end
            function on_hit(entity, damage, source)
              print(entity == first, entity.note, entity.x, entity.health, damage, source)
              entity.y = 5
            end"
        ));
        steps(&mut sim, 2);
        sim.with_host(|host| host.hit(id, 10.0, 7)).unwrap();
        assert_eq!(logs(&sim), ["0\t0\t0\t0\t700.0", "true\tkept\t702.0\t90.0\t10.0\t7"]);
        let state = sim.host().state(id).unwrap();
        assert_eq!((state.position, state.rotation), (Vec2::new(702.0, 5.0), 90.0));
    }
}

#[test]
fn the_games_writes_reach_the_script() {
    let (mut sim, id) = enemy("function update(e) print(e.x, e.vy, e.rotation, e.health) end");
    sim.with_host(|host| {
        host.set_position(id, [1.0, 2.0])?;
        host.set_velocity(id, [0.0, 4.0])?;
        host.set_rotation(id, 45.0)?;
        host.set_health(id, 50.0)
    })
    .unwrap();
    sim.step();
    assert_eq!(logs(&sim), ["1.0\t4.0\t45.0\t50.0"]);
}

#[test]
fn a_field_that_is_not_a_finite_number_is_a_fault_and_the_last_good_value_stays() {
    for update in BOTH_WAYS {
        for bad in ["0/0", "math.huge", "1e300", "'7'", "nil", "{}"] {
            let (mut sim, id) =
                enemy(&format!("{update}\nfunction on_hit(entity)\nentity.y = {bad} end"));
            sim.hit(id, 1.0).unwrap();
            let fault = only_fault(&sim);
            assert_contains(&fault, "`entity.y` must be a finite number");
            assert_contains(&fault, "(in on_hit of enemy#1)");
            assert_eq!(fault.file.unwrap(), "enemy.lua");
            assert!(matches!(fault.line, Some(2 | 3)));
            assert_eq!(sim.host().state(id).unwrap().position, Vec2::new(700.0, 300.0));
        }
    }
}

#[test]
fn read_only_fields_refuse_assignment_and_show_in_pairs() {
    for update in BOTH_WAYS {
        let (sim, _) = enemy(&format!(
            "{update}
            function on_spawn(entity)
              for _, name in ipairs {{ 'id', 'health', 'max_health' }} do
                local _, why = pcall(function() entity[name] = 1 end)
                assert(why:find(name == 'max_health' and \"of the enemy's kind\" or 'set_health'), why)
              end
              local seen = {{}}
              for key, value in pairs(entity) do seen[key] = value end
              print(seen.id, seen.health, seen.max_health, seen.x, seen.phase)
            end"
        ));
        assert_eq!(logs(&sim), ["1\t100.0\t100.0\t700.0\t0"]);
    }
}

#[test]
fn a_scripts_metatable_chains_behind_ours() {
    for update in BOTH_WAYS {
        let (mut sim, id) = enemy(&format!(
            "{update}
            local Boss = {{ damage_scale = 0.5, __tostring = function() return 'boss' end }}
            Boss.__index = Boss
            function Boss:dash() self.vx = -self.health end
            function on_spawn(entity)
              setmetatable(entity, Boss):dash()
              print(entity, (pcall(function() entity.health = 1 end)))
            end"
        ));
        assert_eq!(logs(&sim), ["boss\tfalse"]);
        assert_eq!(sim.host().state(id).unwrap().velocity.x, -100.0);
        assert_eq!(sim.hit(id, 10.0).unwrap().dealt, 5.0);
    }
}

#[test]
fn params_keep_integers_floats_and_nesting() {
    let script = "function on_spawn(_, p) print(math.type(p.a), math.type(p.b), p.c[2].d, p.e) end";
    let mut sim = sim(&[("a.lua", script)]);
    let params = json!({ "a": 5, "b": 5.0, "c": [1, { "d": "deep" }], "e": null });
    sim.spawn(Spawn::script("a.lua").params(params)).unwrap();
    assert_eq!(logs(&sim), ["integer\tfloat\tdeep\tnil"]);
}

#[test]
fn a_group_shares_file_level_locals_but_not_globals() {
    let counter =
        "local count = 0; mine = 1; function on_spawn() count = count + 1; print(count) end";
    let mut sim = sim(&[("a.lua", counter), ("b.lua", "function on_spawn() print(mine) end")]);
    let [a, b] = ["a.lua", "b.lua"].map(Spawn::script);
    for spawn in [a.clone(), a.clone(), a.clone().group("g"), a.group("g"), b.group("g")] {
        sim.spawn(spawn).unwrap();
    }
    assert_eq!(logs(&sim), ["1", "1", "1", "2", "nil"]);
}

#[test]
fn a_write_to_another_member_takes_effect_by_the_next_tick() {
    for update in BOTH_WAYS {
        for puppet_first in [true, false] {
            let puppet = format!(
                "{update} function on_spawn(e) e.vx = 60; require('shared').puppet = e end"
            );
            let master = "function update(e)
                local puppet = require('shared').puppet
                if not e.done then puppet.x, puppet.vy, e.done = 10, 60, true end
            end";
            let files =
                [("puppet.lua", &*puppet), ("master.lua", master), ("shared.lua", "return {}")];
            let mut sim = sim(&files);
            let mut order = ["puppet.lua", "master.lua"];
            order.rotate_left(usize::from(!puppet_first));
            let ids = order.map(|path| sim.spawn(Spawn::script(path).group("g")).unwrap());
            steps(&mut sim, 2);
            let state = sim.host().state(ids[usize::from(!puppet_first)]).unwrap();
            assert!((11.0..=12.0).contains(&state.position.x), "{state:?}");
            assert_eq!(state.velocity.y, 60.0);
        }
    }
}

#[test]
fn a_dead_members_table_keeps_its_final_state() {
    let script = "local first
        function on_spawn(e) first = first or e end
        function on_hit() print(first.x, first.health, first.id, first:is_valid()) end";
    let mut sim = sim(&[("a.lua", script)]);
    let [dead, alive] =
        [3.0, 4.0].map(|x| sim.spawn(Spawn::script("a.lua").group("g").at([x, 0.0])).unwrap());
    sim.with_host(|host| host.kill(dead)).unwrap();
    sim.hit(alive, 1.0).unwrap();
    assert_eq!(logs(&sim), ["3.0\t0.0\t1\tfalse"]);
}

#[test]
fn update_may_be_defined_replaced_and_removed_while_running() {
    let (mut sim, id) = enemy(
        "local function second() print('second'); update = nil end
         function on_hit() update = function() print('first'); update = second end end",
    );
    steps(&mut sim, 2);
    sim.hit(id, 1.0).unwrap();
    steps(&mut sim, 4);
    assert_eq!(logs(&sim), ["first", "second"]);
}

#[test]
fn a_bad_damage_scale_is_a_fault_and_counts_as_one() {
    let (mut sim, id) = enemy("function on_spawn(entity) entity.damage_scale = 'half' end");
    assert_eq!(sim.hit(id, 10.0).unwrap().dealt, 10.0);
    assert_eq!(only_fault(&sim).kind, FaultKind::Runtime);
    assert_contains(only_fault(&sim), "`entity.damage_scale` must be a finite number");
}
