//! The validator and the state machine. Each file in their folders of `tests/scripts` asserts for
//! itself, and prints "passed" at its end.

use script_host::sim::Sim;
use script_host::{EntityId, Error, FaultKind, Spawn};

use crate::support::*;

fn in_world(source: &str) -> script_host::Result<(Sim, EntityId)> {
    let mut sim = sim(&[
        ("case.lua", source),
        ("refuses.lua", include_str!("../scripts/refuses.lua")),
        ("traced_machine.lua", include_str!("../scripts/traced_machine.lua")),
    ]);
    let id = sim.spawn(Spawn::script("case.lua").group("world"))?;
    Ok((sim, id))
}

fn run_folder(folder: &str) {
    let cases = lua_files(folder);
    assert!(cases.len() > 5);
    for (name, source) in cases {
        let (sim, _) = in_world(&source).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(sim.faults().next(), None, "{name}");
        assert_eq!(logs(&sim), ["passed"], "{name}");
    }
}

#[test]
fn each_validator_case_passes() {
    run_folder("validator");
}

#[test]
fn each_state_machine_case_passes() {
    run_folder("state_machine");
}

#[test]
fn a_failed_check_is_a_fault_at_the_callers_line() {
    let source = "function on_spawn()\n radiant.validator.expect.num.range(9, 1, 5, 'power')\n end";
    let Err(Error::Script(fault)) = in_world(source) else { panic!("the spawn should fail") };
    assert_eq!((fault.file.as_deref(), fault.line), (Some("case.lua"), Some(2)));
}

#[test]
fn a_failing_handler_is_a_fault_at_its_line_and_the_machine_goes_on_in_that_tick() {
    let handlers = [
        ("error('broken')", FaultKind::Runtime),
        ("wait(1)", FaultKind::Runtime),
        ("while true do end", FaultKind::Budget),
    ];
    for (handler, kind) in handlers {
        let (mut sim, id) = in_world(&format!(
            "local machine = require('traced_machine')():start()
             machine:on_state_enter('b', function() machine:go_into('a'); {handler} end)
             function go(_, state) machine:go_into(state); return machine:get_current_state() end"
        ))
        .unwrap();
        let mut go = |state: &str| sim.with_host(|host| host.call(id, "go", &[state.into()]));
        let Err(Error::Script(fault)) = go("b") else { panic!("{handler} should fail") };
        let place = (fault.file.as_deref(), fault.line);
        assert_eq!((fault.kind, place), (kind, (Some("case.lua"), Some(2))), "{fault:#?}");
        assert_eq!(*go("c").unwrap(), "c", "{handler}");
    }
}

#[test]
fn states_that_enter_each_other_for_ever_meet_the_budget() {
    let source = "local machine = require('traced_machine')()
        machine:on_state_exit('a', function() end)
        machine:on_state_enter('a', function() machine:go_into('a') end)
        function on_spawn() machine:start() end";
    let Err(Error::Script(fault)) = in_world(source) else { panic!("the spawn should fail") };
    assert_eq!(fault.kind, FaultKind::Budget);
}

#[test]
fn a_change_of_state_is_logged_and_traced() {
    let (mut sim, id) = in_world(
        "function on_spawn(entity)
           local machine = require('traced_machine')():set_log_entity(entity)
           machine.__saved_variables:trace():on_changed(function() print(machine._sv.current_state) end)
           machine:start():go_into('b')
         end",
    )
    .unwrap();
    steps(&mut sim, 3);
    let logged = |change| format!("[state_machine] #{} {change}", id.to_bits());
    assert_eq!(logs(&sim), [&logged("(start) -> a"), &logged("a -> b"), "b"]);
}
