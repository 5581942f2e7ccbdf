-- Carries values from one generated statement to the next. Each VM has one pool.

-- Programs overwrite globals, so these are taken first.
local pcall, print, type = pcall, print, type

local SLOTS = 6
local shelves, calls = {}, 0

local function shelve(label, value)
    local shelf = shelves[label] or { count = 0 }
    shelves[label] = shelf
    shelf[shelf.count % SLOTS + 1] = value
    shelf.count = shelf.count + 1
end

---Stores the first value under `label`, and gives all the values back.
---@param label string A class of the API or a Lua type.
local function keep(label, ...)
    if ... then
        shelve(label, (...))
    end
    return ...
end

---One of the latest values stored under `label`, or nil. The newest has the age 0.
---@param label string
---@param age integer
local function pick(label, age)
    local shelf = shelves[label]
    return shelf and shelf[(shelf.count - 1 - age) % SLOTS + 1]
end

---Stores a value by its type, and gives text for it without running any metamethod.
local function note(value)
    local kind = type(value)
    if kind == "string" and #value > 300 then
        return #value
    elseif value ~= nil then
        shelve("type " .. kind, value)
        shelve("any", value)
    end
    return (kind == "string" or kind == "number" or kind == "boolean") and value or kind
end

local function report(survived, first, second)
    if survived then
        print("ok", note(first), note(second))
    else
        print("failed", type(first) == "string" and first or type(first))
    end
end

---Runs one statement, and prints its results or its error.
---@param statement function
local function try(statement, ...)
    report(pcall(statement, ...))
end

---True at every third call. It guards what would end the script, so that other calls get further.
local function seldom()
    calls = calls + 1
    return calls % 3 == 0
end

return { try, keep, pick, seldom }
