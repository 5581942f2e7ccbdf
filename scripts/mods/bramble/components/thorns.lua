-- Fires back when its entity's shield breaks.

local volley = require("mods.bulwark.lib.volley")

---@class Thorns: Component
---@field _entity Entity
---@field _json { bullets: integer, speed: number }
local Thorns = class()

function Thorns:initialize()
    self._json = radiant.entities.get_json(self)
end

function Thorns:activate()
    self._listener = radiant.events.listen(self._entity, "bulwark:shield_broken", self, self._fire_back)
end

function Thorns:destroy()
    if self._listener then
        self._listener:destroy()
    end
end

function Thorns:_fire_back()
    volley.fan(self._entity, self._json.bullets, self._json.speed)
end

return Thorns
