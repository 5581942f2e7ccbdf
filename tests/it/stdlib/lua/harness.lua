-- Follows the function `body` of a case, and gives it these globals.
-- luacheck: read globals body

local lines = {}

local function escape(text)
    local bytes = { text:byte(1, -1) }
    for index, byte in ipairs(bytes) do
        bytes[index] = (byte < 32 or byte > 126) and "\\" .. byte or string.char(byte)
    end
    return table.concat(bytes)
end

-- A value without its address, and a table's entries without their order.
function show(value)
    if type(value) == "string" then return '"' .. escape(value) .. '"' end
    if value ~= value then return "nan" end
    if math.type(value) == "float" then return ("%.17g float"):format(value) end
    if type(value) == "function" or type(value) == "thread" then return type(value) end
    if type(value) ~= "table" then return tostring(value) end
    local entries = {}
    for key, item in next, value do entries[#entries + 1] = show(key) .. "=" .. show(item) end
    table.sort(entries)
    return "{" .. table.concat(entries, " ") .. "}"
end

function report(...)
    local values = table.pack(...)
    for index = 1, values.n do values[index] = show(values[index]) end
    lines[#lines + 1] = table.concat(values, ", ")
end

function try(...) report(pcall(...)) end

-- A stand-in for `items` that reports every use.
function spy(items, len)
    return setmetatable({}, {
        __index = function(_, key) report("get", key) return items[key] end,
        __newindex = function(_, key, item) report("set", key, item) items[key] = item end,
        __len = function() report("len") return len or #items end,
    })
end

-- A value for a `<close>` variable, which reports its closing and may then fail.
function closer(name, failure)
    return setmetatable({}, { __close = function(_, cause)
        report("closing", name, cause)
        if failure then error(failure) end
    end })
end

function run()
    body()
    assert(#lines > 0, "nothing was reported")
    return lines
end
