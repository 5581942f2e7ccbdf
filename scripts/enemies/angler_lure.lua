-- A turret of the Angler's, which fires short bursts at the player. `params.delay` puts it out of step with
-- the others, in seconds.

local by_difficulty = require "stages.trench.by_difficulty"
local bullets = game.bullets

local BURST = { every = 0.12, speed = 190, rest = 3 }
local POINTS = 2000

local glint = bullets.kind { sprite = "rice", colour = "#ffe66d", radius = 3 }

phase("snipe", function(_, params)
    wait(params.delay or 0)
    while true do
        wait(BURST.rest)
        -- Only the first shot is aimed, so one step aside dodges the whole burst.
        bullets.fire(glint, { aim = 0, speed = BURST.speed })
        for _ = 1, by_difficulty(1, 2, 4) do
            wait(BURST.every)
            bullets.fire(glint, { next = 0, speed = BURST.speed })
        end
    end
end)

---@param lure Entity
function on_death(lure)
    spawn_explosion(lure.x, lure.y, "small")
    add_score(POINTS)
end
