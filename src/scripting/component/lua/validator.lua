-- `radiant.validator`: checks for values that cannot be trusted, such as a client's arguments.

---@alias TypeName
---| "any" # Anything but nil.
---| "boolean"
---| "number"
---| "integer" # A whole number, such as 3 or 3.0.
---| "string"
---| "table" # Any table but an entity.
---| "function"
---| "Entity" # An entity table or a handle, even of one that is gone. Never an id or other plain data.
---| "Point2" # A `Vec2`, or a plain table with `x` and `y`. Both must be finite.

---@alias ExpectedType TypeName|{ optional: TypeName }

---Each check raises an error at its caller's line, and otherwise returns nothing.
---@class Validator
local validator = { expect = { num = {}, string = {}, table = {} } }

local exists, Point2 = radiant.entities.exists, _radiant.csg.Point2

-- A client chooses the strings that an error repeats, so they are cut to this many characters.
local MAX_QUOTED = 40

---@param value any
---@return boolean
local function is_entity(value)
    -- Only the host can tell, and it refuses any other object.
    return (type(value) == "table" or type(value) == "userdata") and (pcall(exists, value))
end

---@param value any
---@return boolean
local function is_vec2(value)
    return type(value) == "userdata" and not is_entity(value) and (pcall(Point2.length, value))
end

---@param value any
---@return boolean
local function is_table(value)
    return type(value) == "table" and not is_entity(value)
end

---@param value any
---@return boolean
local function is_finite(value)
    return type(value) == "number" and math.abs(value) < math.huge
end

---@param value any
---@return boolean
local function is_integer(value)
    return type(value) == "number" and math.tointeger(value) ~= nil
end

---@param value any
---@return boolean
local function is_point(value)
    return (is_table(value) or is_vec2(value)) and is_finite(value.x) and is_finite(value.y)
end

-- A type with no `test` is Lua's own of that name.
local TYPES = {
    any = { noun = "given", test = function(value) return value ~= nil end },
    boolean = { noun = "true or false" },
    number = { noun = "a number" },
    integer = { noun = "a whole number", test = is_integer },
    string = { noun = "a string" },
    table = { noun = "a table", test = is_table },
    ["function"] = { noun = "a function" },
    Entity = { noun = "an entity", test = is_entity },
    Point2 = { noun = "a point with finite x and y", test = is_point },
}

---@param text string Valid UTF-8.
---@param length integer
---@return string
local function cut(text, length)
    return length >= utf8.len(text) and text or text:sub(1, utf8.offset(text, length + 1) - 1)
end

---@param value any
---@return string
local function describe(value)
    local kind = type(value)
    if kind == "string" then
        if not utf8.len(value) then
            return "a string that is not UTF-8"
        end
        local start = cut(value, MAX_QUOTED)
        return ('"%s%s"'):format(start:gsub("%c", " "), start == value and "" or "...")
    elseif kind == "number" and value ~= value then
        return "NaN"
    elseif kind == "nil" or kind == "boolean" or kind == "number" or is_vec2(value) then
        return tostring(value)
    end
    return is_entity(value) and "an entity" or "a " .. kind
end

---@param subject string
---@param noun string
---@param value any
---@return string
local function mismatch(subject, noun, value)
    return ("%s must be %s, got %s"):format(subject, noun, describe(value))
end

---@param name? string
---@return string
local function subject_of(name)
    return name and ("`%s`"):format(name) or "the value"
end

---@param key any
---@param name? string The table's.
---@return string
local function field_of(key, name)
    return name and ("`%s.%s`"):format(name, key) or ("the field `%s`"):format(key)
end

---@param value any
---@param expected ExpectedType
---@param subject string
---@return string? problem
local function type_problem(value, expected, subject)
    local is_optional = type(expected) == "table"
    local name = is_optional and expected.optional or expected
    local known = TYPES[name]
    if not known then
        local names = table.concat(radiant.keys(TYPES), ", ")
        return ("%s has the unknown type %s; the types are %s"):format(subject, describe(name), names)
    end
    local passes = known.test and known.test(value) or not known.test and type(value) == name
    if not passes and not (is_optional and value == nil) then
        return mismatch(subject, known.noun .. (is_optional and " or nil" or ""), value)
    end
end

---@param text any
---@param length any
---@param subject string
---@return string? problem
local function text_problem(text, length, subject)
    if not is_integer(length) or length < 0 then
        return mismatch("`length`", "a whole number, 0 or more", length)
    elseif type(text) ~= "string" or not utf8.len(text) then
        return mismatch(subject, "UTF-8 text", text)
    end
end

---Raises a problem at the line that called the public function. That function must call this one
---itself, and not as a tail call.
---@param problem? string
local function refuse(problem)
    if problem then
        error(problem, 3)
    end
end

---A type that also lets nil pass.
---@param name TypeName
---@return ExpectedType
function validator.optional(name)
    return { optional = name }
end

---Checks each argument against the type in the same place. An error names the argument by that
---place. Arguments past the last type are not checked.
---
---    validator.expect_argument_types({ "Entity", validator.optional("number") }, target, power)
---@param types ExpectedType[]
---@param ... any
function validator.expect_argument_types(types, ...)
    refuse(type_problem(types, "table", "`types`"))
    for place, expected in ipairs(types) do
        refuse(type_problem((select(place, ...)), expected, "argument " .. place))
    end
end

---Checks the type of one value.
---@param value any
---@param expected ExpectedType
---@param name? string What an error calls the value.
function validator.assert_type(value, expected, name)
    refuse(type_problem(value, expected, subject_of(name)))
end

---Checks that a value is a number from `min` to `max`, both included. NaN is in no range.
---@param value any
---@param min number
---@param max number
---@param name? string What an error calls the value.
function validator.expect.num.range(value, min, max, name)
    refuse(type_problem(min, "number", "`min`") or type_problem(max, "number", "`max`"))
    local is_within = type(value) == "number" and value >= min and value <= max
    if not is_within then
        refuse(mismatch(subject_of(name), ("a number from %s to %s"):format(min, max), value))
    end
end

---Checks that a value is UTF-8 text of at most `length` characters.
---@param value any
---@param length integer
---@param name? string What an error calls the value.
function validator.expect.string.max_length(value, length, name)
    refuse(text_problem(value, length, subject_of(name)))
    if utf8.len(value) > length then
        refuse(("%s must be at most %d characters long, got %d"):format(subject_of(name), length, utf8.len(value)))
    end
end

---Checks that a value is a table which has each of these fields. It may have others.
---@param fields (string|integer)[]
---@param value any
---@param name? string What an error calls the value.
function validator.expect.table.fields(fields, value, name)
    refuse(type_problem(fields, "table", "`fields`") or type_problem(value, "table", subject_of(name)))
    for _, key in ipairs(fields) do
        refuse(type_problem(value[key], "any", field_of(key, name)))
    end
end

---Checks that a value is a table whose fields have these types. It may have others.
---
---    validator.expect.table.types({ at = "Point2", label = validator.optional("string") }, order)
---@param types table<string|integer, ExpectedType>
---@param value any
---@param name? string What an error calls the value.
function validator.expect.table.types(types, value, name)
    refuse(type_problem(types, "table", "`types`") or type_problem(value, "table", subject_of(name)))
    for key, expected in pairs(types) do
        refuse(type_problem(value[key], expected, field_of(key, name)))
    end
end

---Checks that a value is a table with no fields but these. It need not have them all.
---@param fields (string|integer)[]
---@param value any
---@param name? string What an error calls the value.
function validator.expect.table.only_fields(fields, value, name)
    refuse(type_problem(fields, "table", "`fields`") or type_problem(value, "table", subject_of(name)))
    local allowed = {}
    for _, key in ipairs(fields) do
        allowed[key] = true
    end
    for key in pairs(value) do
        if not allowed[key] then
            local problem = "%s has the unknown field %s; it may have only: %s"
            refuse(problem:format(subject_of(name), describe(key), table.concat(fields, ", ")))
        end
    end
end

---The first `length` characters of a text, or all of a shorter one. It never splits a character,
---and refuses a value that is not UTF-8 text.
---@param text string
---@param length integer
---@return string
function validator.enforce_string_length(text, length)
    refuse(text_problem(text, length, "`text`"))
    return cut(text, length)
end

return validator
