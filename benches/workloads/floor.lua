-- Runs a script's `update` with no host at all. The API that the crab's chase needs is plain Lua.
-- luacheck: globals get_player_pos spawn_bullet_spread update

local crab, params, dt, ticks = ...

---@return number x
---@return number y
function get_player_pos()
    return 100, 300
end

---Fires nothing.
function spawn_bullet_spread() end

---Plays `ticks` ticks.
return function()
    for _ = 1, ticks do
        update(crab, dt, params)
    end
end
