-- Bullet patterns, for this mod and for those that depend on it.

local BULLET = { colour = "#6cc8ff", shape = "shard" }

local volley = {}

---Fires evenly all around.
---@param entity Entity
---@param count integer
---@param speed number
---@param angle? number Of the first bullet, in degrees.
function volley.ring(entity, count, speed, angle)
    spawn_bullet_circle(entity.x, entity.y, count, speed, angle, BULLET)
end

---Fires a fan at the nearest player.
---@param entity Entity
---@param count integer
---@param speed number
function volley.fan(entity, count, speed)
    spawn_bullet_spread(entity.x, entity.y, count, speed, nil, nil, BULLET)
end

return volley
