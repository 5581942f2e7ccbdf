-- A component whose `create` and `destroy` may fail, loop or remove their own entity.

local Brittle = class()

local function misbehave(entity)
    local roll = math.random(8)
    if roll == 1 then
        error("cracked")
    elseif roll == 2 then
        radiant.entities.destroy_entity(entity)
    elseif roll == 3 then
        entity:remove_component("m:brittle")
    end
    while roll == 4 do
    end
end

function Brittle:initialize()
    self._sv.cracks = 0
end

function Brittle:create()
    self._sv.cracks = math.random(9)
    misbehave(self._entity)
end

function Brittle:destroy()
    play_sound("shatter")
    misbehave(self._entity)
end

return Brittle
