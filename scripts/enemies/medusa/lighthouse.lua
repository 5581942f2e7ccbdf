-- Beams show a warning line, and then sweep one way and the other over slow rings.

local card, bullets = require "card", game.bullets

local BEAMS, SWEEP = 8, 40
local WARNING_TIME, SWEEP_TIME = 1, 2.5

local beam = bullets.kind { colour = "#ffd75e", radius = 6, length = 900, immune = true,
    delay = WARNING_TIME, life = WARNING_TIME + SWEEP_TIME }
local lamp = bullets.kind {
    { fire = beam, count = BEAMS, rotate = 0, offset = 48, link = true, wait = WARNING_TIME },
    { rotate = "$1", over = SWEEP_TIME, easing = "in_out_sine" },
}
local bubble = bullets.kind { sprite = "ring", colour = "#4fe0c8", radius = 6 }
local swell = bullets.kind { { times = "forever", fire = bubble, count = 32, next = 5.625, speed = 70, wait = 0.8 } }

card("lighthouse", { x = 500, y = 300, until_health = 0.4 }, function()
    bullets.fire(swell, { link = true })
    local way = 1
    while true do
        -- The player starts halfway between two beams.
        bullets.fire(lamp, { aim = 180 / BEAMS, link = true, args = { way * SWEEP } })
        wait(WARNING_TIME + SWEEP_TIME - 0.5)
        way = -way
    end
end)
