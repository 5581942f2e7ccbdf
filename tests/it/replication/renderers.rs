//! Component renderers on a replica.

use script_host::serde_json::json;
use script_host::{Action, FaultKind};

use super::*;

const NARRATOR: &str = "
    function R:initialize(render_entity, store)
        self.entity = render_entity:get_entity()
        local data = store:get_data()
        play_sound('initialize ' .. tostring(data.box and data.box.n))
        self.trace = store:trace('test'):on_changed(function()
            play_sound('changed ' .. store:get_data().box.n)
        end)
    end
    function R:destroy()
        play_sound('destroy ' .. tostring(self.entity:is_valid()))
    end";
const FILL: &str = "sv.box = radiant.create_controller('m:box'); sv.box._sv.n = 1";

fn story(replica: &mut Replica) -> Vec<String> {
    let lines = replica.drain_events().filter_map(|event| match event {
        Event::Action { action: Action::PlaySound { sound, .. }, entity, .. } => {
            assert!(entity.is_some());
            Some(sound.to_string())
        }
        Event::Spawned { .. } => Some("spawned".into()),
        Event::Died { .. } => Some("died".into()),
        Event::Fault(fault) => Some(fault.to_string()),
        _ => None,
    });
    lines.collect()
}

#[test]
fn a_renderer_starts_with_whole_data_hears_each_change_and_ends_once() {
    let nested = "sv.box._sv.n = 2; sv.box.__saved_variables:mark_changed()";
    let replace =
        format!("entity:remove_component('m:bag'); sv = entity:add_component('m:bag')._sv; {FILL}");
    let mut pair = Pair::new(&[FILL, nested, "sv._secret = 1", &replace], NARRATOR);
    assert_eq!(story(&mut pair.replica), ["spawned", "initialize nil"]);
    for expected in [&["changed 1"][..], &["changed 2"], &[], &["destroy true", "initialize 1"]] {
        pair.send_edit();
        assert_eq!(story(&mut pair.replica), expected);
    }
    join(&mut pair.server, &mut pair.replica);
    assert_eq!(story(&mut pair.replica), ["destroy true", "spawned", "initialize 1"]);
    pair.server.kill(pair.id).unwrap();
    pair.replica.apply_delta(&pair.server.take_delta()).unwrap();
    assert_eq!(story(&mut pair.replica), ["destroy true", "died"]);
}

#[test]
fn a_renderer_with_a_controller_of_its_own_still_hears_of_its_data() {
    let renderer =
        NARRATOR.replace("local data", "self.own = radiant.create_controller('m:box'); local data");
    let mut pair = Pair::new(&[FILL], &renderer);
    pair.send_edit();
    assert_eq!(story(&mut pair.replica), ["spawned", "initialize nil", "changed 1"]);
}

#[test]
fn a_renderer_cannot_change_the_replica() {
    for attempt in [
        "entity.x = 5",
        "radiant.entities.get_entity(entity).vx = 5",
        "rawset(radiant.entities.get_entity(entity), 'x', 5)",
        "set_health(entity, 1)",
        "despawn(entity)",
        "radiant.entities.destroy_entity(entity)",
        "radiant.entities.create_entity()",
        "spawn_enemy('any', 0, 0)",
        "set_pattern(entity, 'Circular')",
        "move_to(entity, 5, 5, 1)",
        "tween(radiant.entities.get_entity(entity), 'x', 5, 0)",
        "set_sprite(entity, 'other'); set_animation(entity, 'other')",
        "entity:remove_component('m:bag')",
        "entity:add_component('m:bag')._sv.n = 5",
        "store:get_data().n = 5; store:mark_changed()",
    ] {
        let renderer = format!(
            "function R:initialize(render_entity, store)
                local entity = render_entity:get_entity()
                pcall(function() {attempt} end)
                play_sound('tried')
            end"
        );
        let mut pair = Pair::new(&["sv.other = 1"], &renderer);
        pair.server.tick(0.1);
        pair.send_edit();
        assert_eq!(story(&mut pair.replica), ["spawned", "tried"], "{attempt}");
        assert!(pair.replica.states().eq(pair.server.states()), "{attempt}");
        assert_eq!(pair.replica.info(pair.id), pair.server.info(pair.id), "{attempt}");
        assert_eq!(pair.data(), json!({"other": 1}), "{attempt}");
    }
}

#[test]
fn a_renderer_that_breaks_the_sandbox_faults_once_and_the_replica_goes_on() {
    for (body, kind) in [
        ("while true do end", FaultKind::Budget),
        ("io.open('file')", FaultKind::Runtime),
        ("assert(radiant.is_server)", FaultKind::Runtime),
    ] {
        let mut pair = Pair::new(&["sv.n = 1"], &format!("function R:initialize() {body} end"));
        pair.send_edit();
        let faults = pair.replica.drain_events().filter_map(|event| match event {
            Event::Fault(fault) => Some(fault.kind),
            _ => None,
        });
        assert_eq!(faults.collect::<Vec<_>>(), [kind], "{body}");
        assert_eq!(pair.data(), json!({"n": 1}));
    }
}

#[test]
fn a_renderer_has_a_new_budget_with_each_delta() {
    let renderer = "function R:initialize(_, store)
        store:trace():on_changed(function() for _ = 1, 400000 do end end)
    end";
    let mut pair = Pair::new(&["sv.n = (sv.n or 0) + 1"; 6], renderer);
    (0..6).for_each(|_| drop(pair.send_edit()));
    assert_no_fault(pair.replica.drain_events());
}
