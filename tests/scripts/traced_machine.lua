-- Makes a machine with the states a, b and c. Gives it, a function that adds to a trail as its
-- handlers do, and one that asserts what the trail has gained.
return function()
    local machine, trail = radiant.create_controller("radiant:state_machine"), {}
    local function note(text)
        trail[#trail + 1] = text
    end
    local function saw(expected)
        local found = table.concat(trail, " ")
        trail = {}
        if found ~= expected then
            error(("expected %q, got %q"):format(expected, found), 2)
        end
    end
    machine:add_states({ "a" }):add_states({ B = "b", c = true }):set_start_state("a")
    for _, state in ipairs({ "a", "b", "c" }) do
        machine:on_state_enter(state, function() note("+" .. state) end)
        machine:on_state_exit(state, function() note("-" .. state) end)
    end
    return machine, note, saw
end
