-- Sends the waves that an entity lists under "bulwark:waves" in its `entity_data`, for as long as
-- that leader lives. Each wave earns the players one EMP.

local WAVES = "bulwark:waves"
local SPACING = 70 -- pixels between the members of a wave

---@class Wave
---@field after number Seconds since the wave before, or since the leader appeared.
---@field type string
---@field count integer

---@class Director: Component
local Director = class()

function Director:initialize()
    self._sv.waves_sent = 0
    self._sv.emps = 0
end

function Director:activate()
    self._log = radiant.log.create_logger("director")
    radiant.events.listen(radiant, "radiant:entity:post_create", self, self._on_entity_created)
end

---Uses up an EMP, if the players have one.
---@return boolean
function Director:spend_emp()
    if self._sv.emps == 0 then
        return false
    end
    self._sv.emps = self._sv.emps - 1
    self.__saved_variables:mark_changed()
    return true
end

---@param event { entity: Entity }
function Director:_on_entity_created(event)
    self:_schedule(event.entity, 1)
end

---@param leader Entity
---@param number integer
function Director:_schedule(leader, number)
    local waves = radiant.entities.get_entity_data(leader, WAVES) ---@type Wave[]?
    local wave = waves and waves[number]
    if wave then
        radiant.set_timer("next wave", wave.after, radiant.bind(self, "_send", leader:get_id(), number))
    end
end

---@param leader_id integer
---@param number integer
function Director:_send(leader_id, number)
    local leader = radiant.entities.get_entity(leader_id)
    if not leader then
        return
    end
    local wave = radiant.entities.get_entity_data(leader, WAVES)[number] ---@type Wave
    for place = 1, wave.count do
        spawn_enemy(wave.type, leader.x, leader.y + (place - (wave.count + 1) / 2) * SPACING)
    end
    self._log:info("wave %d: %d of %s", number, wave.count, wave.type)
    self._sv.waves_sent = self._sv.waves_sent + 1
    self._sv.emps = self._sv.emps + 1
    self.__saved_variables:mark_changed()
    self:_schedule(leader, number + 1)
end

return Director
