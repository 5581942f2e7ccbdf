-- Lets through only a share of each hit until its charge is spent, and comes back after a while.
-- It triggers "bulwark:shield_broken" on its entity, and "bulwark:emp" there drains it.

local HIT, EMP = "radiant:entity:hit", "bulwark:emp"
local STATES = { UP = "up", DOWN = "down" }
local WEAR = 1 -- seconds that each break adds to the next recharge
local POINTS = 50

---@class ShieldJson
---@field capacity number The damage that breaks it.
---@field leak number The share of damage that passes: above 0, and at most 1.
---@field recharge_time number Seconds.
---@field sprites { up: string, down: string }

---@class Shield: Component
---@field _entity Entity
---@field _json ShieldJson
local Shield = class()

function Shield:initialize()
    self._json = radiant.entities.get_json(self)
    -- A hit arrives already scaled, so with no leak at all the shield could not tell its size.
    radiant.validator.expect.num.range(self._json.leak, 0.01, 1, "leak")

    self._sv.machine = nil
    self._sv.charge = 0
    self._sv.sprites = self._json.sprites
    self._sv._breaks = 0 -- saved, but never sent to clients
end

function Shield:create()
    self._sv.machine = radiant.create_controller("radiant:state_machine")
end

function Shield:restore()
    self._is_restore = true
end

-- This runs after a load too. The machine then resumes without entering its state again, since
-- all that entering does is in the save: the charge, `damage_scale` and the bound timer.
function Shield:activate()
    local machine = self._sv.machine ---@type StateMachine
    machine:add_states(STATES)
    machine:set_start_state(STATES.UP)
    machine:on_state_enter(STATES.UP, function() self:_raise() end)
    machine:on_state_enter(STATES.DOWN, function() self:_break() end)
    machine:trigger_on_event(HIT, self._entity, { states = { STATES.UP } })
    machine:trigger_on_event(EMP, self._entity, { states = { STATES.UP } })
    machine:on_state_event_triggered(STATES.UP, {
        [HIT] = function(hit) self:_drain(hit.damage / self._json.leak) end,
        [EMP] = function(emp) self:_drain(emp.power * self._json.capacity) end,
    })
    machine:start(self._is_restore)
end

function Shield:destroy()
    self._entity.damage_scale = nil
    if self._sv.machine then
        self._sv.machine:destroy()
    end
end

---@return boolean
function Shield:is_up()
    return self._sv.machine:get_current_state() == STATES.UP
end

---@return number
function Shield:get_charge()
    return self._sv.charge
end

---@param charge number
function Shield:_set_charge(charge)
    self._sv.charge = charge
    self.__saved_variables:mark_changed()
end

---@param amount number
function Shield:_drain(amount)
    self:_set_charge(math.max(0, self._sv.charge - amount))
    if self._sv.charge == 0 then
        self._sv.machine:go_into(STATES.DOWN)
    end
end

function Shield:_raise()
    self._entity.damage_scale = self._json.leak
    self:_set_charge(self._json.capacity)
end

function Shield:_break()
    local entity, delay = self._entity, self._json.recharge_time + WEAR * self._sv._breaks
    self._sv._breaks = self._sv._breaks + 1
    entity.damage_scale = nil
    radiant.set_timer("shield recharge", delay, radiant.bind(self._sv.machine, "go_into", STATES.UP))
    spawn_explosion(entity.x, entity.y, "small")
    add_score(POINTS)
    radiant.events.trigger(entity, "bulwark:shield_broken")
end

return Shield
