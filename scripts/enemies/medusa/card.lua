-- What all of Medusa's cards have in common.

local TIMEOUT = 20
local TRAVEL_TIME = 1.2

---Declares a phase that clears the screen, goes to its place and attacks. Clearing first also keeps a load
---or a reload, which starts the phase again, from doubling its emitters.
---@param name string
---@param plan { x: number, y: number, until_health?: number } With no `until_health`, it lasts to the end.
---@param attack fun(boss: Entity)
return function(name, plan, attack)
    phase(name, { until_health = plan.until_health, timeout = plan.until_health and TIMEOUT }, function(boss)
        game.bullets.cancel { owner = boss, force = true }
        play_sound("spell_card")
        move_to(boss, plan.x, plan.y, TRAVEL_TIME, "in_out_cubic")
        attack(boss)
        while true do
            wait(TIMEOUT)
        end
    end)
end
