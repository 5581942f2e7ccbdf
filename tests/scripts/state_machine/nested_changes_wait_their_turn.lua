local traced_machine = require("traced_machine")

function on_spawn(entity)
    local machine, note, saw = traced_machine()
    radiant.events.listen(entity, "poke", function() machine:go_into("a") end)
    machine:on_state_enter("b", function()
        machine:go_into("c")
        radiant.events.trigger(entity, "poke")
        note("+b")
    end)
    machine:start():go_into("b")
    saw("+a -a +b -b +c -c +a")
    print("passed")
end
