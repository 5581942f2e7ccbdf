-- A well-behaved component, with nested data, a private field, a controller and listeners.

local DENT = 1000

local Armour = class()

function Armour:initialize()
    self._sv.dents, self._sv._hits, self._sv.cell = { last = 0 }, 0, nil
end

function Armour:create()
    self._sv.cell = radiant.create_controller("m:cell")
end

function Armour:activate()
    -- A load runs this again, and must undo its effect on the random stream.
    math.random()
    self._on_hit = radiant.events.listen(self._entity, "radiant:entity:hit", self, self.dent)
    self._on_ping = radiant.events.listen(self._entity, "m:ping", self, self.dent)
end

function Armour:dent()
    self.__saved_variables:mark_changed()
    local dents, key = self._sv.dents, "plate" .. math.random(3)
    self._sv._hits = self._sv._hits + 1
    dents.last, dents[key] = math.random(DENT), not dents[key] or nil
    self._sv.cell:drain()
end

function Armour:destroy()
    for _, field in ipairs({ "_on_hit", "_on_ping" }) do
        if self[field] then
            self[field]:destroy()
        end
    end
    if self._sv.cell then
        self._sv.cell:destroy()
    end
end

return Armour
