-- Curved lasers spread out, wave, and then home on the player for a while.

local card, bullets = require "card", game.bullets

local COUNT, SPEED, EVERY = 12, 210, 1.5
local HOMING, HOMING_TIME = 75, 1.3 -- degrees a second, and seconds

---@param colour string
---@return BulletKind
local function tentacle(colour)
    return bullets.kind { colour = colour, radius = 4, trail = 1.1,
        { turn = "$1 * 200" },
        { turn = "$1 * -200", over = 0.8, wait = 0.8 },
        { turn = 0 },
        { aim = "($i - 5.5) * 5", limit = HOMING, over = HOMING_TIME },
    }
end

local TENTACLES = { [1] = tentacle("#ff6ad5"), [-1] = tentacle("#9b7bff") }

card("tentacles", { x = 560, y = 300, until_health = 0.25 }, function()
    local way = 1
    while true do
        bullets.fire(TENTACLES[way], { count = COUNT, angle = 0, offset = 30, speed = SPEED, args = { way } })
        wait(EVERY / 2)
        way = -way
    end
end)
