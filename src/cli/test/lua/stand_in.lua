-- Lets a plain table pass as an entity. The real function still checks the other arguments, and
-- acts on the carrier.

local globals = __globals

local TAKE_AN_ENTITY = {
    "clear_pattern", "despawn", "flash_sprite", "get_entity", "move_to", "send", "set_animation",
    "set_boss_health_bar", "set_health", "set_pattern", "set_sprite",
}

---Makes `game:name()` call the global `name`, so that one mock serves both spellings.
---@param unmocked table<string, function>
local function route_game_to_globals(unmocked)
    local real_game, proxy, running = game, {}, {}
    globals.game = setmetatable(proxy, {
        __index = function(_, name)
            local real = real_game[name]
            if type(real) ~= "function" then
                return real
            end
            return function(...)
                -- A global that itself calls `game:name()` means the real one.
                local was_running = running[name]
                local callee = was_running and (unmocked[name] or real) or globals[name] or real
                local _ <close> = setmetatable({}, { __close = function() running[name] = was_running end })
                running[name] = true
                return callee(select(... == proxy and 2 or 1, ...))
            end
        end,
    })
end

---@param carrier table
return function(carrier)
    local wrapped = {}
    for _, name in ipairs(TAKE_AN_ENTITY) do
        local real = globals[name]
        wrapped[name] = function(entity, ...)
            if type(entity) ~= "table" or entity == carrier then
                return real(entity, ...)
            elseif name == "get_entity" then
                return entity
            elseif name == "despawn" then
                return true
            elseif name == "set_health" and type((...)) == "number" then
                entity.health = math.max(0, math.min((...), entity.max_health or math.huge))
                return
            end
            return real(carrier, ...)
        end
        globals[name] = wrapped[name]
    end
    route_game_to_globals(wrapped)
end
