-- A snowflake grows, freezes where it is, and then falls on the player.

local card, bullets = require "card", game.bullets

local GROW_TIME, FREEZE_TIME, FALL_TIME = 2.4, 1.2, 2.6

local ice = bullets.kind { sprite = "rice", colour = "#bfefff", radius = 3 }
local shard = bullets.kind { sprite = "needle", colour = "#5a9cff", radius = 3 }
local twig = bullets.kind { sprite = "rice", colour = "#62d9ff", radius = 3, { keep = 0.25 } }
local branch = bullets.kind { sprite = "star", colour = "#ffffff", radius = 5,
    { wait = 0.4 },
    { times = 7, fire = twig, count = 2, arc = 120, rotate = 0, layers = 7, slowest = 16,
        speed = "165 - 48 * $age", wait = 0.27 },
}
local spine = bullets.kind { sprite = "rice", colour = "#9fb4ff", radius = 3 }

card("frost", { x = 480, y = 300, until_health = 0.7 }, function(boss)
    for turn = 0, math.huge, 20 do
        bullets.fire(branch, { count = 6, angle = turn, speed = 118 })
        bullets.fire(spine, { count = 6, angle = turn, speed = 112, layers = 20, slowest = 18 })
        wait(GROW_TIME)
        bullets.run({ owner = boss }, {
            { speed = 0, keep = 1, kind = ice, wait = FREEZE_TIME },
            { aim = "60 * $rand - 30", kind = shard },
            { speed = "110 + 70 * $rand", over = 1, easing = "in_quad" },
        })
        wait(FREEZE_TIME + FALL_TIME)
        bullets.cancel { owner = boss }
    end
end)
