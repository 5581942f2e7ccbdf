-- The enemy in extend.rs. It digs up each rock in turn, with three functions that the game adds.
-- luacheck: read globals dig hypot nearest_rock
---@diagnostic disable: undefined-global

local SPEED = 120
local REACH = 5

---@param miner table
function update(miner)
    local rock = nearest_rock(miner)
    if not rock then
        despawn(miner)
    elseif hypot(rock.x - miner.x, rock.y - miner.y) <= REACH then
        dig(rock.id)
    else
        local dx, dy = normalize(rock.x - miner.x, rock.y - miner.y)
        miner.vx, miner.vy = dx * SPEED, dy * SPEED
    end
end
