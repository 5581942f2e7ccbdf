-- A boss that reads in the order that it is fought, for an 800x600 screen with the player at the left.
-- Distances are in pixels, times in seconds and angles in degrees.
--
-- A reload or a load starts the current phase again from its top. So each phase sets its own shield
-- and place, keeps what must last in the entity's fields, and skips its fanfare when `restarted`.

local HOME = { x = 620, y = 300 }
local CENTRE = { x = 480, y = 300 }
local ARRIVAL_TIME = 2.5
local TRAVEL_TIME = 1.2

local SPIRAL = { until_health = 0.75, timeout = 30, every = 0.09, arms = 4, turn = 7, speed = 150 }
local SPIRAL_BULLET = { colour = "#4fd8ff", shape = "orb" }

local VOLLEYS = { until_health = 0.45, timeout = 30, dash_time = 0.6, rest = 0.25 }
local PERCHES = { { x = 680, y = 110 }, { x = 700, y = 490 }, { x = 560, y = 300 } }
local ARROW = { rows = 6, every = 0.06, widen = 4, speed = 320 }
local ARROW_BULLET = { colour = "#ff5a5a", shape = "needle" }
local WAKE = { count = 28, speed = 90 }
local WAKE_BULLET = { colour = "#ffb347", shape = "orb" }

local GUARDS = { count = 6, stun_time = 1.5 }
local PULSE = { every = 1.6, count = 40, speed = 100 }
local PULSE_BULLET = { colour = "#e8f0ff", shape = "ring" }

local SIEGE = { timeout = 15 }
local WALL = { x = 800, height = 600, spacing = 20, every = 1.1, speed = 140 }
local GATE = { width = 110, sway = 150, turn = 50 }
local WALL_BULLET = { colour = "#b57bff", shape = "bar" }

local BLOOM = { until_health = 0.02, every = 0.14, arms = 6, turn = 5.5, speed = 130 }
local BLOOM_BULLETS = { { colour = "#ff6ad5", shape = "petal" }, { colour = "#ffe66d", shape = "petal" } }
local BLOOM_ARROW_EVERY = 2.5

local COLLAPSE = { blasts = 12, every = 0.15, reach = 50 }
local FLASH_TIME = 0.08
local POINTS = 20000

---@param warden table
---@param is_up boolean
local function set_shield(warden, is_up)
    warden.damage_scale = is_up and 0 or 1
    set_animation(warden, is_up and "shielded" or "exposed")
end

---@param sound string
local function fanfare(sound)
    play_sound(sound)
    shake_screen(4, 0.4)
end

---@param warden table
---@param place { x: number, y: number }
local function travel(warden, place)
    if math.abs(warden.x - place.x) + math.abs(warden.y - place.y) > 1 then
        move_to(warden, place.x, place.y, TRAVEL_TIME, "in_out_cubic")
    end
end

---An arrowhead, aimed once so that a step aside dodges all of it.
---@param warden table
local function fire_arrow(warden)
    local x, y = get_player_pos()
    local aim = math.deg(math.atan(y - warden.y, x - warden.x))
    play_sound("warden_arrow")
    for row = 1, ARROW.rows do
        spawn_bullet_spread(warden.x, warden.y, row, ARROW.speed, (row - 1) * ARROW.widen, aim, ARROW_BULLET)
        wait(ARROW.every)
    end
end

---A wall across the screen, with one gate in it.
---@param gate_y number
local function fire_wall(gate_y)
    for y = WALL.spacing / 2, WALL.height, WALL.spacing do
        if math.abs(y - gate_y) > GATE.width / 2 then
            spawn_bullet(WALL.x, y, -1, 0, WALL.speed, WALL_BULLET)
        end
    end
end

---@param warden table
---@return boolean
local function is_guarded(warden)
    for _, guard in ipairs(warden.guards) do
        if guard:is_valid() then
            return true
        end
    end
    return false
end

---@param warden table
function on_spawn(warden)
    warden.guards = {}
    set_boss_health_bar(warden)
end

phase("arrival", function(warden, _, restarted)
    set_shield(warden, true)
    if not restarted then
        fanfare("warden_horn")
    end
    move_to(warden, HOME.x, HOME.y, ARRIVAL_TIME, "out_cubic")
end)

phase("spiral", { until_health = SPIRAL.until_health, timeout = SPIRAL.timeout }, function(warden)
    set_shield(warden, false)
    travel(warden, HOME)
    while true do
        spawn_bullet_circle(warden.x, warden.y, SPIRAL.arms, SPIRAL.speed, warden.angle, SPIRAL_BULLET)
        warden.angle = (warden.angle + SPIRAL.turn) % 360
        wait(SPIRAL.every)
    end
end)

phase("volleys", { until_health = VOLLEYS.until_health, timeout = VOLLEYS.timeout }, function(warden, _, restarted)
    set_shield(warden, false)
    if not restarted then
        fanfare("warden_roar")
    end
    while true do
        for _, perch in ipairs(PERCHES) do
            move_to(warden, perch.x, perch.y, VOLLEYS.dash_time, "out_back")
            spawn_bullet_circle(warden.x, warden.y, WAKE.count, WAKE.speed, 0, WAKE_BULLET)
            fire_arrow(warden)
            wait(VOLLEYS.rest)
        end
    end
end)

phase("guards", function(warden, _, restarted)
    set_shield(warden, true)
    -- Before the first wait: a restart must find all of the guards summoned.
    if not restarted then
        fanfare("warden_summon")
        for index = 1, GUARDS.count do
            local params = { warden = warden.id, angle = 360 * index / GUARDS.count }
            warden.guards[index] = spawn_enemy("warden_guard", warden.x, warden.y, params)
        end
    end
    local pulses = fork(function()
        travel(warden, CENTRE)
        while true do
            wait(PULSE.every)
            spawn_bullet_circle(warden.x, warden.y, PULSE.count, PULSE.speed, math.random(360), PULSE_BULLET)
        end
    end)
    wait_until(function() return not is_guarded(warden) end)
    pulses:cancel()
    set_animation(warden, "stunned")
    wait(GUARDS.stun_time)
end)

-- Nothing hurts it here: the player has only to last.
phase("siege", { timeout = SIEGE.timeout }, function(warden, _, restarted)
    set_shield(warden, true)
    if not restarted then
        fanfare("warden_alarm")
        warden.angle = 0
    end
    fork(travel, warden, HOME)
    while true do
        -- Waiting first keeps a restart from putting two walls close together.
        wait(WALL.every)
        fire_wall(WALL.height / 2 + GATE.sway * math.sin(math.rad(warden.angle)))
        warden.angle = (warden.angle + GATE.turn) % 360
    end
end)

phase("bloom", { until_health = BLOOM.until_health }, function(warden, _, restarted)
    set_shield(warden, false)
    if not restarted then
        fanfare("warden_roar")
    end
    travel(warden, CENTRE)
    fork(function()
        while true do
            wait(BLOOM_ARROW_EVERY)
            fire_arrow(warden)
        end
    end)
    while true do
        spawn_bullet_circle(warden.x, warden.y, BLOOM.arms, BLOOM.speed, warden.angle, BLOOM_BULLETS[1])
        spawn_bullet_circle(warden.x, warden.y, BLOOM.arms, BLOOM.speed, -warden.angle, BLOOM_BULLETS[2])
        warden.angle = (warden.angle + BLOOM.turn) % 360
        wait(BLOOM.every)
    end
end)

-- `on_death` cannot wait, so the last sliver of health pays for a slow death.
phase("collapse", function(warden, _, restarted)
    warden.damage_scale = 0
    set_animation(warden, "dying")
    if not restarted then
        fanfare("warden_groan")
    end
    for _ = 1, COLLAPSE.blasts do
        local reach = COLLAPSE.reach
        spawn_explosion(warden.x + math.random(-reach, reach), warden.y + math.random(-reach, reach), "small")
        wait(COLLAPSE.every)
    end
    set_health(warden, 0)
end)

---@param warden table
---@param damage number
function on_hit(warden, damage)
    if damage > 0 then
        flash_sprite(warden, FLASH_TIME)
    end
end

---@param warden table
function on_death(warden)
    fanfare("warden_death")
    spawn_explosion(warden.x, warden.y, "large")
    spawn_powerup(warden.x, warden.y, "extra_life")
    add_score(POINTS)
    hide_boss_health_bar()
end
