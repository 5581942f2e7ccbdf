-- Gives the Angler one more card, and adds homing lasers to her first. It runs as each Angler spawns.

if game:get_setting("undertow") ~= true then
    return
end

local by_difficulty = require "stages.trench.by_difficulty"
local card, bullets = require "enemies.angler.card", game.bullets

local CARD = { title = "Undertow", health = 600, timeout = 30, bonus = 20000 }
local PLACE = { x = 560, y = 300 }
local TIDE = { speed = 320, every = 1.1 }
local HUNT = { speed = 170, every = 3.5 }

-- A swell slows to a stop, and is dragged back through her and out of the far side.
local swell = bullets.kind { sprite = "rice", colour = "#5ab4ff", radius = 3.5, edge = "keep", life = 13,
    { speed = -130, over = 4.5 },
}
local hunter = bullets.kind { colour = "#c77bff", radius = 4, trail = 0.8,
    { aim = 0, limit = 70, over = 1.5 },
}

---Fires pairs of homing lasers, until the card ends.
local function hunt()
    while true do
        wait(HUNT.every)
        bullets.fire(hunter, { count = 2, arc = 140, aim = 0, speed = HUNT.speed })
    end
end

local false_dawn
false_dawn = game:replace_phase("false_dawn", function(...)
    fork(hunt)
    false_dawn(...)
end)

game:insert_phase_before("maw", "undertow", card.options(CARD), function(angler, _, restarted)
    card.open(angler, PLACE, restarted)
    while true do
        bullets.fire(swell, { count = by_difficulty(30, 42, 54), next = 4, speed = TIDE.speed })
        wait(TIDE.every)
    end
end)
