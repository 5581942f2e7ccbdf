-- Does any deed, in any callback.

local deeds = require("deeds")

local RANGE = 1000
local maybe = deeds.sometimes(4)
local updates = 0

act = deeds.act
on_spawn, on_hit, on_reload = deeds.sometimes(4), deeds.sometimes(2), deeds.sometimes(2)
on_death, on_despawn = deeds.sometimes(1), deeds.sometimes(2)

function update(entity, dt)
    updates = updates + 1
    entity.angle = (entity.angle + dt * updates) % RANGE
    maybe(entity)
end

function on_message(entity, name, id)
    act(entity, name, id)
end

function on_restore() end
