-- Comets bounce off the walls, and shed sparks that fade behind them.

local card, bullets = require "card", game.bullets

local COUNT, SPEED, EVERY = 5, 230, 3.5

local ember = bullets.kind { sprite = "dot", colour = "#ff5a6e", radius = 2, life = 0.9 }
local spark = bullets.kind { sprite = "dot", colour = "#ffb347", radius = 3,
    { keep = 0.3, wait = 0.6 },
    { kind = ember },
}
local comet = bullets.kind { sprite = "star", colour = "#ffe66d", radius = 10, edge = "bounce", bounces = 2,
    { times = "forever", fire = spark, rotate = "140 + 80 * $rand", speed = "20 + 60 * $rand", wait = 0.02 },
}

card("comets", { x = 640, y = 300, until_health = 0.55 }, function()
    while true do
        bullets.fire(comet, { count = COUNT, arc = 140, aim = 0, speed = SPEED })
        wait(EVERY)
    end
end)
