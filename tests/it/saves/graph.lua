-- Builds a random graph of values from a seed, and describes it in a way that shows identity.

local Class = { __index = { kind = "instance" } }
local NAMED = { method = function() end }
local filled, assigned = {}, nil
local function named() end

local function build(seed, extras)
    local function pick(count)
        seed = seed * 6364136223846793005 + 1442695040888963407
        return (seed >> 33) % count + 1
    end
    local pool = {
        true, false, 0, 1, 2, 3, -1, 1000, math.maxinteger, math.mininteger, 1.0, 0.1, -0.0, math.huge, -math.huge,
        0 / 0, "", "a", "_b", "\xff\0\xfe", ("long"):rep(100), Vec2(pick(9), -0.0), named, Class, NAMED, filled,
        math.floor, string, play_sound, Vec2, radiant.bind(NAMED, "method", 1), table.unpack(extras),
    }
    local tables = { filled }
    for _ = 1, pick(12) do
        local new = setmetatable({}, pick(4) == 1 and Class or nil)
        tables[#tables + 1], pool[#pool + 1], pool[#pool + 2] = new, new, new
    end
    local keys = {}
    for _ = 1, pick(80) do
        local key = pool[pick(#pool)]
        if key == key then
            tables[pick(#tables)][key] = pool[pick(#pool)]
            keys[#keys + 1] = key
        end
    end
    return { tables = tables, keys = keys, pool = pool }
end

local function describe(graph)
    local numbers, count, parts = {}, 0, {}
    local known = { [named] = "named", [Class] = "Class", [NAMED] = "NAMED", [filled] = "filled",
        [math.floor] = "floor", [string] = "string", [play_sound] = "play_sound", [Vec2] = "Vec2" }
    local function label(value)
        local kind = math.type(value) or type(value)
        if kind == "string" then
            return table.concat({ value:byte(1, -1) }, ".")
        elseif kind == "integer" or kind == "float" or kind == "boolean" or kind == "nil" then
            return kind .. tostring(value)
        elseif known[value] then
            return known[value]
        elseif not numbers[value] then
            count = count + 1
            numbers[value] = count
        end
        local detail = kind == "userdata" and tostring(value):gsub("0x%x+", "") or ""
        if kind == "table" then
            local sv = rawget(value, "_sv")
            detail = sv and tostring(sv.mark) or value.is_valid and tostring(value:is_valid()) .. value.id or value.kind
        end
        return kind .. numbers[value] .. tostring(detail)
    end
    for _, value in ipairs(graph.pool) do
        parts[#parts + 1] = label(value)
    end
    for _, node in ipairs(graph.tables) do
        parts[#parts + 1] = "size" .. radiant.size(node)
        for _, key in ipairs(graph.keys) do
            parts[#parts + 1] = label(rawget(node, key))
        end
    end
    return table.concat(parts, " ")
end

local function places(entity)
    return { entity.graph, assigned, GRAPH, entity:get_component("m:box")._sv.graph }
end

function plant(entity, seed, place)
    local box, dead = entity:get_component("m:box"), radiant.entities.create_entity("m:thing")
    local controller = radiant.create_controller("m:box")
    box._sv.mark, controller._sv.mark = "component", "controller"
    radiant.entities.destroy_entity(dead)
    local graph = build(seed, { entity, dead, radiant.entities.create_entity("m:thing"), box, controller })
    entity.graph, assigned = place == 1 and graph, place == 2 and graph
    GRAPH, box._sv.graph = place == 3 and graph, place == 4 and graph
end

function report(entity, place)
    return describe(places(entity)[place])
end
