-- The Trench's boss: three spell cards, each with a health bar of its own. Her lures are turrets, listed as
-- parts in angler.json. `script-host run angler --phase maw` starts at one card.

local ARRIVAL_TIME = 2.5
local FLASH_TIME = 0.08
local POINTS = 30000

---@param angler Entity
local function lower_shield(angler)
    angler.damage_scale = 1
end

-- A restart begins the move again, but not the timeout, so her shield never lasts longer than this.
phase("arrive", { timeout = ARRIVAL_TIME, on_exit = lower_shield }, function(angler)
    angler.damage_scale = 0
    move_to(angler, 660, 300, ARRIVAL_TIME, "out_cubic")
end)

require "angler.false_dawn"
require "angler.marine_snow"
require "angler.maw"

---@param angler Entity
function on_spawn(angler)
    set_boss_health_bar(angler)
end

---@param angler Entity
function on_hit(angler)
    flash_sprite(angler, FLASH_TIME)
end

---@param angler Entity
function on_death(angler)
    spawn_explosion(angler.x, angler.y, "large")
    shake_screen(10, 1)
    add_score(POINTS)
    hide_boss_health_bar()
end

---She has outlasted her last card.
function on_despawn()
    play_sound("angler_escapes")
    hide_boss_health_bar()
end
