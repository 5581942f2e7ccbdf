-- Assertions that show both sides.

local SHOWN_DEPTH = 4

local assertions = {}

---As `tostring`, but a float gets as many digits as it takes to tell it from every other.
---@param value any
---@return string
local function exact(value)
    local text = tostring(value)
    if math.type(value) ~= "float" or not tonumber(text) then
        return text
    end
    for digits = 15, 17 do
        if tonumber(text) == value then
            break
        end
        text = ("%." .. digits .. "g"):format(value)
    end
    return text
end

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
    if type(value) == "string" then
        -- `%q` writes a newline as a backslash and a newline.
        return (("%q"):format(value):gsub("\n", "n"))
    elseif type(value) ~= "table" then
        return exact(value)
    elseif depth == SHOWN_DEPTH then
        return "{...}"
    end
    local parts = {}
    for key, item in pairs(value) do
        local label = key == #parts + 1 and "" or exact(key) .. " = "
        parts[#parts + 1] = label .. show(item, depth + 1)
    end
    return #parts == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

---@param a any
---@param b any
---@param compared? table<table, table> The pairs met so far, which ends a cycle.
---@return boolean
function assertions.same(a, b, compared)
    if a == b or type(a) ~= "table" or type(b) ~= "table" then
        return a == b
    end
    compared = compared or {}
    compared[a] = compared[a] or {}
    if compared[a][b] then
        return true
    end
    compared[a][b] = true
    for key, item in pairs(a) do
        if not assertions.same(item, b[key], compared) then
            return false
        end
    end
    for key in pairs(b) do
        if a[key] == nil then
            return false
        end
    end
    return true
end

---@param message any
---@param actual any
---@param expected string
local function fail(message, actual, expected)
    error(("%s\n    actual: %s\n  expected: %s"):format(message, show(actual, 0), expected), 0)
end

---@param actual any
---@param expected any
---@param message? string
function assertions.eq(actual, expected, message)
    if not assertions.same(actual, expected) then
        fail(message or "the values differ", actual, show(expected, 0))
    end
end

---@param actual any
---@param expected number
---@param tolerance? number
---@param message? string
function assertions.near(actual, expected, tolerance, message)
    tolerance = tolerance or 0.001
    if type(expected) ~= "number" or type(tolerance) ~= "number" then
        error("assert_near: `expected` and `tolerance` must be numbers", 0)
    end
    local is_near = type(actual) == "number" and math.abs(actual - expected) <= tolerance
    if not is_near then
        local range = ("%s, within %s"):format(exact(expected), exact(tolerance))
        fail(message or "the values are too far apart", actual, range)
    end
end

return assertions
