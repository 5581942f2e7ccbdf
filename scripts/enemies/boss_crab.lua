-- A boss in three phases: it circles and snipes, then chases the player, and rages once badly hurt.
-- Distances are in pixels and times in seconds.

local CIRCLE_TIME = 15 -- unless `params.phase1_duration` is given
local CIRCLE_RADIUS = 150 -- around a point this far to the left of where it spawns
local CIRCLE_RATE = 2 -- radians per second
local SNIPE = { every = 2, speed = 300 }

local CHASE_SPEED = 200 -- unless `params.phase2_speed` is given
local FAN = { every = 0.5, speed = 200, count = 5 }

local RAGE_BELOW = 0.3 -- of full health, unless `params.rage_threshold` is given
local RAGE_SPEED = 350
local RAGE_RATE_X, RAGE_RATE_Y = 5, 3 -- radians per second
local RING = { every = 0.3, speed = 250, count = 12 }

local FLASH_TIME = 0.1
local POINTS = 5000

---@class CrabParams
---@field phase1_duration? number
---@field phase2_speed? number
---@field rage_threshold? number

---The unit vector from the crab to the player, or 0, 0 when it is on top of them.
---@param crab table
---@return number x
---@return number y
local function toward_player(crab)
    local x, y = get_player_pos()
    x, y = x - crab.x, y - crab.y
    local distance = math.sqrt(x * x + y * y)
    if distance == 0 then
        return 0, 0
    end
    return x / distance, y / distance
end

---@param crab table
---@param dt number
local function circle(crab, dt)
    crab.angle = crab.angle + CIRCLE_RATE * dt
    crab.vx = -math.sin(crab.angle) * CIRCLE_RADIUS * CIRCLE_RATE
    crab.vy = math.cos(crab.angle) * CIRCLE_RADIUS * CIRCLE_RATE
    if crab.shoot_timer > 0 then
        crab.shoot_timer = crab.shoot_timer - dt
    else
        crab.shoot_timer = SNIPE.every
        local dx, dy = toward_player(crab)
        spawn_bullet(crab.x, crab.y, dx, dy, SNIPE.speed)
    end
    if crab.phase_timer > crab.circle_time then
        crab.phase, crab.phase_timer = 2, 0
        play_sound("boss_roar")
    end
end

---@param crab table
---@param dt number
---@param params CrabParams
local function chase(crab, dt, params)
    local speed = params.phase2_speed or CHASE_SPEED
    local dx, dy = toward_player(crab)
    crab.vx, crab.vy = dx * speed, dy * speed
    if crab.shoot_timer > 0 then
        crab.shoot_timer = crab.shoot_timer - dt
    else
        crab.shoot_timer = FAN.every
        spawn_bullet_spread(crab.x, crab.y, FAN.count, FAN.speed)
    end
    if crab.health < crab.max_health * crab.rage_below then
        crab.phase = 3
        set_sprite(crab, "boss_crab_rage")
    end
end

---@param crab table
---@param dt number
local function rage(crab, dt)
    crab.rage_time = crab.rage_time + dt
    crab.vx = math.cos(crab.rage_time * RAGE_RATE_X) * RAGE_SPEED
    crab.vy = math.sin(crab.rage_time * RAGE_RATE_Y) * RAGE_SPEED
    if crab.shoot_timer > 0 then
        crab.shoot_timer = crab.shoot_timer - dt
    else
        crab.shoot_timer = RING.every
        spawn_bullet_circle(crab.x, crab.y, RING.count, RING.speed)
    end
end

local PHASES = { circle, chase, rage }

---@param crab table
---@param params CrabParams
function on_spawn(crab, params)
    crab.phase = 1
    crab.circle_time = params.phase1_duration or CIRCLE_TIME
    crab.rage_below = params.rage_threshold or RAGE_BELOW
    crab.rage_time = 0
end

---@param crab table
---@param dt number
---@param params CrabParams
function update(crab, dt, params)
    crab.phase_timer = crab.phase_timer + dt
    PHASES[crab.phase](crab, dt, params)
end

---@param crab table
function on_hit(crab)
    flash_sprite(crab, FLASH_TIME)
end

---@param crab table
function on_death(crab)
    spawn_explosion(crab.x, crab.y, "large")
    spawn_powerup(crab.x, crab.y, "bomb")
    add_score(POINTS)
end
