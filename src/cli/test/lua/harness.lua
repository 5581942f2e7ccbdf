-- Loads the test file, and gives the function that runs the chosen test.
-- Loading happens at this file's top level, the only place where a script may declare phases.

local ask, compile, globals = __ask, __compile, __globals
local assertions, worlds = require("assertions"), require("world")
local error, type = error, type

local plan = ask("plan")
local tests, is_loading = {}, true

globals.assert_eq, globals.assert_near = assertions.eq, assertions.near
globals.new_world = worlds.new

---@param path string
---@return any ...
function globals.dofile(path)
    if type(path) ~= "string" then
        error("dofile: `path` must be a string, got " .. type(path), 0)
    end
    local chunk, why = compile(path)
    if not chunk then
        error(why, 0)
    end
    return chunk()
end

---@param name string
---@param body function
function globals.test(name, body)
    if type(name) ~= "string" or type(body) ~= "function" then
        error("test: expected a name and a function", 0)
    elseif not is_loading then
        error("test: a test cannot be declared inside another", 0)
    elseif tests[name] then
        error(("test: there is already a test called %q"):format(name), 0)
    end
    tests[name] = body
    ask("declare", name)
end

globals.__compile, globals.__globals = nil, nil
local real_phase = phase
globals.dofile(plan.file)
is_loading = false
-- A test's body may load a script too. The host would refuse its phases, which never run here anyway.
if globals.phase == real_phase then
    globals.phase = function() end
end

return function()
    if plan.test then
        tests[plan.test]()
    end
    worlds.check_faults()
end
