-- The Trench's midboss. It drops a bomb if it is beaten, and swims off if that takes too long.

local by_difficulty = require "stages.trench.by_difficulty"
local bullets = game.bullets

local STAY = 20
local PERCHES = { { x = 620, y = 300 }, { x = 660, y = 170 }, { x = 660, y = 430 } }
local COIL = { rounds = 14, every = 0.13, turn = 11, speed = 120 }
local JET_SPEED = 230
local FLASH_TIME = 0.08
local POINTS = 8000

local pearl = bullets.kind { sprite = "ring", colour = "#ffb38a", radius = 5 }
local jet = bullets.kind { sprite = "needle", colour = "#7fe8ff", radius = 3 }

phase("coil", { timeout = STAY, cancel_bullets = true }, function(nautilus)
    while true do
        for _, perch in ipairs(PERCHES) do
            move_to(nautilus, perch.x, perch.y, 1.2, "in_out_cubic")
            for _ = 1, COIL.rounds do
                bullets.fire(pearl, { count = by_difficulty(5, 7, 10), next = COIL.turn, speed = COIL.speed })
                wait(COIL.every)
            end
            bullets.fire(jet, { count = by_difficulty(1, 3, 5), arc = 36, aim = 0, speed = JET_SPEED, layers = 4 })
        end
    end
end)

phase("leave", function(nautilus)
    hide_boss_health_bar()
    move_to(nautilus, 880, 300, 1.5, "in_back")
    despawn(nautilus)
end)

---@param nautilus Entity
function on_spawn(nautilus)
    set_boss_health_bar(nautilus)
end

---@param nautilus Entity
function on_hit(nautilus)
    flash_sprite(nautilus, FLASH_TIME)
end

---@param nautilus Entity
function on_death(nautilus)
    spawn_explosion(nautilus.x, nautilus.y, "large")
    spawn_powerup(nautilus.x, nautilus.y, "bomb")
    add_score(POINTS)
    hide_boss_health_bar()
end
