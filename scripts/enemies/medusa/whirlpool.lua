-- Two rings turn against each other, and their petals curl as they fly.

local card, bullets = require "card", game.bullets

local ARMS, EVERY, SPEED = 9, 0.08, 150
local SPIN, CURL = 31, 55 -- degrees a second

---@param colour string
---@param way integer 1 is clockwise.
---@return BulletKind
local function ring(colour, way)
    local petal = bullets.kind { sprite = "petal", colour = colour, radius = 3.5,
        { turn = -way * CURL }, { turn = 0, over = 3 } }
    return bullets.kind {
        { turn = way * SPIN },
        { times = "forever", fire = petal, count = ARMS, rotate = 0, offset = 36, speed = SPEED, wait = EVERY },
    }
end

local RINGS = { ring("#3fd0ff", 1), ring("#8f7bff", -1) }

card("whirlpool", { x = 470, y = 300, until_health = 0.85 }, function()
    for _, emitter in ipairs(RINGS) do
        bullets.fire(emitter, { angle = 0, link = true })
    end
end)
