-- Requests from clients, who may send anything.
-- luacheck: read globals bulwark

local validator = radiant.validator

---@class EmpHandler
local EmpHandler = class()

---Spends one of the players' EMPs to drain a shield, and answers with the charge that is left.
---@param session table
---@param response Response
---@param target Entity
---@param power? number The share of the shield's capacity to drain; by default, all.
function EmpHandler:emp(session, response, target, power)
    validator.expect_argument_types({ "Entity", validator.optional("number") }, target, power)
    power = power or 1
    validator.expect.num.range(power, 0.1, 1, "power")

    local shield = target:get_component("bulwark:shield") ---@type Shield?
    if not (shield and shield:is_up()) then
        response:reject("the target has no shield up")
    elseif not bulwark.director:spend_emp() then
        response:reject("no EMP is left")
    else
        -- An event, not a method call: a listener runs as its entity, which then owns the timer
        -- and the actions that follow.
        radiant.events.trigger(target, "bulwark:emp", { power = power })
        response:resolve({ charge = shield:get_charge() })
    end
end

return EmpHandler
