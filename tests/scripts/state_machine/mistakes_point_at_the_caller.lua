local traced_machine, refuses = require("traced_machine"), require("refuses")

function on_spawn(entity)
    local machine, unknown = traced_machine(), 'unknown state "d"; the states are a, b, c'
    refuses(function() machine:go_into("d") end, unknown)
    refuses(function() machine:set_start_state("d") end, unknown)
    refuses(function() machine:on_state_transition("a", "d", print) end, unknown)
    refuses(function() machine:trigger_on_event("ping", entity, { states = { "d" } }) end, unknown)
    refuses(function() machine:trigger_on_event("ping") end, "`sender` must be a table, got nil")
    refuses(function() machine:on_state_enter("a") end, "`handler` must be a function, got nil")
    refuses(function() machine:add_states({ 5 }) end, "the name of a state must be a string, got number")
    machine._sv.current_state = "d"
    refuses(function() machine:start(true) end, unknown)
    local empty = radiant.create_controller("radiant:state_machine")
    refuses(function() empty:start() end, "the machine has no start state; call `set_start_state` first")
    print("passed")
end
