-- Orbits the warden, who cannot be hurt while a guard lives, and leaves when the warden does.
-- Distances are in pixels, times in seconds and angles in degrees.

local ORBIT = { radius = 110, rate = 60 } -- degrees per second
local DEPLOY_TIME = 1.2
local BURST = { every = 0.9, shots = 4, gap = 0.08, speed = 170 }
local BULLET = { colour = "#7dff8a", shape = "orb" }
local POINTS = 500

---@class GuardParams
---@field warden? integer The id of the entity to orbit. With none, it orbits where it spawned.
---@field angle? number Where on the orbit it starts.

---@param guard table
---@param params GuardParams
function on_spawn(guard, params)
    guard.angle, guard.radius = params.angle or 0, 0
    guard.home = { x = guard.x, y = guard.y }
end

---@param guard table
---@param dt number
---@param params GuardParams
function update(guard, dt, params)
    local centre = guard.home
    if params.warden then
        centre = get_entity(params.warden)
    end
    if not centre then
        despawn(guard)
        return
    end
    guard.angle = (guard.angle + ORBIT.rate * dt) % 360
    guard.rotation = guard.angle
    local radians = math.rad(guard.angle)
    guard.vx = (centre.x + guard.radius * math.cos(radians) - guard.x) / dt
    guard.vy = (centre.y + guard.radius * math.sin(radians) - guard.y) / dt
end

-- A phase, not a task forked in `on_spawn`: it starts again by itself after a reload or a load.
phase("orbit", function(guard)
    tween(guard, "radius", ORBIT.radius, DEPLOY_TIME, "out_back")
    while true do
        for _ = 1, BURST.shots do
            spawn_bullet_spread(guard.x, guard.y, 1, BURST.speed, 0, guard.angle, BULLET)
            wait(BURST.gap)
        end
        wait(BURST.every)
    end
end)

---@param guard table
function on_death(guard)
    play_sound("guard_death")
    spawn_explosion(guard.x, guard.y, "small")
    add_score(POINTS)
end
