local traced_machine = require("traced_machine")

function on_spawn(entity)
    local machine, note, saw = traced_machine()
    local function hear(args, sender)
        note(args .. (sender == entity and "@entity" or "@radiant"))
    end
    for _ = 1, 2 do
        machine:trigger_on_event("ping", entity, { states = { "a", "c" } }):trigger_on_event("ping", radiant)
        machine:on_state_event_triggered("a", { ping = hear }):on_state_event_triggered("b", { ping = hear })
    end
    local function ping(text)
        radiant.events.trigger(entity, "ping", text)
        radiant.events.trigger(radiant, "ping", text)
    end
    ping("early")
    machine:start()
    ping("1")
    saw("+a 1@entity 1@radiant")
    machine:go_into("b")
    ping("2")
    machine:go_into("c")
    ping("3")
    saw("-a +b 2@radiant -b +c")
    print("passed")
end
