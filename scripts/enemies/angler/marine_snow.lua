-- Snow sinks over the whole screen, while she prowls up and down and shines a beam at the player.

local by_difficulty = require "stages.trench.by_difficulty"
local card, bullets = require "card", game.bullets

local CARD = { title = "Marine Snow", health = 600, timeout = 35, bonus = 15000 }
local PLACE = { x = 680, y = 300 }
local PROWL = { heights = { 190, 410 }, time = 1.6 }
local BEAM = { warning = 1, life = 1.8, apart = 22 }

local flake = bullets.kind { sprite = "dot", colour = "#dff4ff", radius = 3.5 }
local beam = bullets.kind { colour = "#7fe8ff", radius = 6, length = 900, delay = BEAM.warning, life = BEAM.life }

---Drops flakes from the top of the screen, until the card ends.
local function snow()
    while true do
        local from = Vec2(math.random(0, 800), 0)
        bullets.fire(flake, { from = from, angle = math.random(80, 115), speed = math.random(60, 100) })
        wait(by_difficulty(0.11, 0.07, 0.05))
    end
end

phase("marine_snow", card.options(CARD), function(angler, _, restarted)
    fork(snow)
    card.open(angler, PLACE, restarted)
    while true do
        for _, y in ipairs(PROWL.heights) do
            local count = by_difficulty(1, 3, 5)
            bullets.fire(beam, { count = count, arc = (count - 1) * BEAM.apart, aim = 0 })
            wait(BEAM.life)
            move_to(angler, PLACE.x, y, PROWL.time, "in_out_sine")
        end
    end
end)
