-- Once its entity's health is low, fires turning rings of bullets until the end.

local volley = require("mods.bulwark.lib.volley")

local TURN = 11 -- degrees from one ring to the next

---@class EnrageJson
---@field below number The share of full health at which it starts.
---@field every number Seconds between rings.
---@field bullets integer
---@field speed number

---@class Enrage: Component
local Enrage = class()

function Enrage:initialize()
    self._sv.entity = nil
    self._sv.is_enraged = false
    self._sv.rings = 0
end

---@param entity Entity
function Enrage:create(entity)
    self._sv.entity = entity
end

function Enrage:activate()
    local entity = self._sv.entity
    self._json = radiant.entities.get_entity_data(entity, "bulwark:enrage") ---@type EnrageJson
    radiant.validator.assert_type(self._json, "table", "entity_data.bulwark:enrage")
    self._watch = entity:watch("health", function(health)
        if not self._sv.is_enraged and health <= entity.max_health * self._json.below then
            self:_enrage()
        end
    end)
end

function Enrage:destroy()
    self._sv.is_enraged = false
    if self._watch then
        self._watch:destroy()
    end
end

function Enrage:_enrage()
    self._sv.is_enraged = true
    self.__saved_variables:mark_changed()
    set_animation(self._sv.entity, "enraged")
    shake_screen(4, 0.5)
    radiant.set_interval("enraged ring", self._json.every, radiant.bind(self, "_fire"))
end

---@return string? unlisten
function Enrage:_fire()
    -- The timer is the entity's, so it outlives an observer that is removed.
    if not self._sv.is_enraged then
        return radiant.events.UNLISTEN
    end
    volley.ring(self._sv.entity, self._json.bullets, self._json.speed, self._sv.rings * TURN)
    self._sv.rings = self._sv.rings + 1
    self.__saved_variables:mark_changed()
end

return Enrage
