-- A boss in three phases, which run in the order that they are written.
-- Distances are in pixels, times in seconds and angles in degrees.
-- `drop_loot` and `get_player_level` are the game's own, from script-host.json.

local HOME = { x = 620, y = 300 }
local RING = { count = 16, speed = 130, turn = 9, every = 0.5 }
local FAN = { count = 5, speed = 240 }
local PERCHES = { 140, 460 }
local POINTS = 1000

---@param boss table
function on_spawn(boss)
    set_boss_health_bar(boss)
end

-- A phase ends when its function returns...
phase("arrival", function(boss)
    boss.damage_scale = 0
    move_to(boss, HOME.x, HOME.y, 1.5, "out_cubic")
end)

-- ...or when its condition is met: here, at half health.
phase("rings", { until_health = 0.5 }, function(boss)
    boss.damage_scale = 1
    while true do
        spawn_bullet_circle(boss.x, boss.y, RING.count, RING.speed, boss.angle)
        boss.angle = boss.angle + RING.turn
        wait(RING.every)
    end
end)

phase("fury", function(boss)
    play_sound("roar")
    -- A forked task runs beside its phase, and ends with it.
    fork(function()
        while true do
            wait(0.4)
            spawn_bullet_spread(boss.x, boss.y, FAN.count, FAN.speed)
        end
    end)
    while true do
        for _, y in ipairs(PERCHES) do
            move_to(boss, HOME.x, y, 1.2, "in_out_cubic")
        end
    end
end)

---@param boss table
function on_death(boss)
    spawn_explosion(boss.x, boss.y, "large")
    add_score(POINTS * get_player_level())
    drop_loot("pearl", boss)
    hide_boss_health_bar()
end
