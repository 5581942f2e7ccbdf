-- Has what a save does not hold: phases, tasks, watches and closures.

local deeds = require("deeds")

local SPEED = 1000
local maybe = deeds.sometimes(3)

local function jump(entity)
    if math.random(3) == 1 then
        go_to_phase(math.random(2) == 1 and "attack" or "rest")
    end
    maybe(entity)
end

phase("attack", { until_health = 0.6, on_exit = maybe }, function(entity)
    fork(function()
        while true do
            move_to(entity, math.random(SPEED), 100, 0.3)
        end
    end)
    while true do
        wait(0.2)
        jump(entity)
    end
end)

phase("rest", { timeout = 0.3, on_exit = maybe }, function(entity)
    maybe(entity)
    wait_for_message("shoot")
end)

phase("last", function(entity)
    tween(entity, "rotation", 90, 0.5)
    jump(entity)
end)

local function start(entity)
    entity:watch("health", function() maybe(entity) end)
    radiant.set_timer("taunt", 0.3, function() jump(entity) end)
    jump(entity)
end

on_spawn, on_reload, on_restore = start, start, start
on_hit, on_death, on_message = jump, jump, deeds.act

function act(entity, name, id)
    -- The game's calls also bring out the mistakes that no saveable script makes.
    if name == "remember" then
        entity.grudge = not entity.grudge and function() return id end or nil
    elseif name == "fail" then
        local hoard = "more"
        while true do
            hoard = hoard .. hoard
        end
    end
    return deeds.act(entity, name, id)
end
