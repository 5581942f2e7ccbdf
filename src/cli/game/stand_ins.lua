-- The script of the entity that a project's stand-ins run as.

local stand_ins

---@param params { module: string }
function on_spawn(_, params)
    stand_ins = require(params.module)
end

---The names of the stand-ins, or nil unless they are a table of functions.
---@return string[]?
function list()
    if type(stand_ins) ~= "table" then
        return nil
    end
    local names = {}
    for name, stand_in in pairs(stand_ins) do
        if type(name) ~= "string" or type(stand_in) ~= "function" then
            return nil
        end
        names[#names + 1] = name
    end
    return names
end

---@param name string
---@param ... any
---@return any
function answer(_, name, ...)
    return stand_ins[name](...)
end
