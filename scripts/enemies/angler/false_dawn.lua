-- Rings of light spread out, hang still, and then drift on, each turned the other way from the last.

local by_difficulty = require "stages.trench.by_difficulty"
local card, bullets = require "card", game.bullets

local CARD = { title = "False Dawn", health = 550, timeout = 30, bonus = 10000 }
local PLACE = { x = 620, y = 300 }
local SPEED, DRIFT, EVERY = 260, 105, 0.9

---@param colour string
---@param degrees number How far it turns as it sets off again.
---@return BulletKind
local function light(colour, degrees)
    return bullets.kind { sprite = "petal", colour = colour, radius = 4,
        { speed = 0, over = 0.9, wait = 1.1 },
        { rotate = degrees, speed = DRIFT, over = 0.8 },
    }
end
local LIGHTS = { light("#ffc857", 35), light("#ff7a9c", -35) }

phase("false_dawn", card.options(CARD), function(angler, _, restarted)
    card.open(angler, PLACE, restarted)
    while true do
        for _, kind in ipairs(LIGHTS) do
            bullets.fire(kind, { count = by_difficulty(26, 38, 52), next = 5, speed = SPEED })
            wait(EVERY)
        end
    end
end)
