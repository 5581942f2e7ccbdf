local traced_machine = require("traced_machine")

function on_spawn(entity)
    local quiet, _, quiet_saw = traced_machine()
    quiet._sv.current_state = "b"
    quiet:start(true)
    quiet_saw("")

    local machine, note, saw = traced_machine()
    machine._sv.current_state = "b"
    machine:on_state_enter("b", function(restoring) note("enter:" .. tostring(restoring)) end, true)
    machine:on_state_exit("b", function(restoring) note("exit:" .. tostring(restoring)) end, true)
    machine:on_state_transition("b", "b", function() note("again") end)
    machine:start(true)
    saw("exit:true enter:true")
    machine:go_into("b")
    saw("exit:false again enter:false")
    print("passed")
end
