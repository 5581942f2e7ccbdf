-- A boss of six spell cards, for an 800x600 screen with the player at the left. Each card is a file, which
-- also plays by itself: `script-host render scripts/enemies/medusa/whirlpool.lua -o card.png`.

local FLASH_TIME = 0.08
local POINTS = 50000

require "medusa.whirlpool"
require "medusa.frost"
require "medusa.comets"
require "medusa.lighthouse"
require "medusa.tentacles"
require "medusa.bloom"

---@param medusa Entity
function on_spawn(medusa)
    set_boss_health_bar(medusa)
end

---@param medusa Entity
function on_hit(medusa)
    flash_sprite(medusa, FLASH_TIME)
end

---@param medusa Entity
function on_death(medusa)
    game.bullets.cancel { owner = medusa, force = true }
    spawn_explosion(medusa.x, medusa.y, "large")
    shake_screen(10, 1)
    add_score(POINTS)
    hide_boss_health_bar()
end
