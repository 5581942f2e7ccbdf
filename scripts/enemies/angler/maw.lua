-- Two rows of teeth curve in on the player like jaws, between rings of slow bubbles.

local by_difficulty = require "stages.trench.by_difficulty"
local card, bullets = require "card", game.bullets

local CARD = { title = "Maw of the Deep", health = 750, timeout = 40, bonus = 25000, is_last = true }
local PLACE = { x = 660, y = 300 }
local JAW = { gape = 38, closing = 26, speed = 230, every = 0.09 }
local BUBBLE_SPEED, REST = 85, 0.7

local bubble = bullets.kind { sprite = "ring", colour = "#5fd0c0", radius = 7 }

---@param turn number Degrees a second.
---@return BulletKind
local function tooth(turn)
    return bullets.kind { sprite = "needle", colour = "#ffffff", radius = 3.5,
        { turn = turn, wait = 2.5 },
        { turn = 0 },
    }
end
local upper, lower = tooth(-JAW.closing), tooth(JAW.closing)

phase("maw", card.options(CARD), function(angler, _, restarted)
    card.open(angler, PLACE, restarted)
    while true do
        -- The jaws are aimed once, and each pair of teeth starts nearer to the middle.
        local aim = game:angle_to(angler, Vec2(get_player_pos()))
        for pair = 0, by_difficulty(5, 7, 9) do
            local gape = JAW.gape - 3 * pair
            bullets.fire(upper, { angle = aim + gape, speed = JAW.speed })
            bullets.fire(lower, { angle = aim - gape, speed = JAW.speed })
            wait(JAW.every)
        end
        bullets.fire(bubble, { count = by_difficulty(22, 34, 46), aim = 0, speed = BUBBLE_SPEED })
        wait(REST)
    end
end)
