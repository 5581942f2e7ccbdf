-- `new_world`: a real host, which `world.rs` holds. `api.d.lua` documents each method.

local ask, same = __ask, require("assertions").same

local DEFAULT_PATIENCE = 60 -- simulated seconds

local World = {}
World.__index = World

-- By enemy: its world.
local homes = {}
-- Kept, so that a `pcall` cannot hide it.
local unexpected_fault

---@param world table
---@param op string
---@param args table
---@return any
local function request(world, op, args)
    if getmetatable(world) ~= World then
        error(("call it with a colon, as in world:%s()"):format(op), 0)
    end
    args.world = world._index
    local is_sent, reply = pcall(ask, op, args)
    if not is_sent then
        error(op .. ": " .. tostring(reply):gsub("^.-__ask: ", ""), 0)
    end
    for _, fault in ipairs(reply.faults) do
        -- `text` has the place, and `message` has line breaks as they were raised.
        local awaited = world._awaited
        if awaited and (fault.text:find(awaited, 1, true) or fault.message:find(awaited, 1, true)) then
            world._caught = world._caught or fault
        else
            unexpected_fault = "a script faulted: " .. fault.text
            error(unexpected_fault, 0)
        end
    end
    if reply.error then
        error(op .. ": " .. reply.error, 0)
    end
    return reply.value
end

local Enemy = {
    __index = function(enemy, name) return request(homes[enemy], "field", { enemy = enemy.id, name = name }) end,
    __newindex = function(_, name) error(("a test cannot assign an enemy's `%s`"):format(name), 0) end,
}

---@param world table
---@param id integer
---@return table
local function enemy_of(world, id)
    if not world._enemies[id] then
        local enemy = setmetatable({ id = id }, Enemy)
        world._enemies[id], homes[enemy] = enemy, world
    end
    return world._enemies[id]
end

---@param enemy any An enemy or its id.
---@return any
local function id_of(enemy)
    return homes[enemy] and enemy.id or enemy
end

---@param convert fun(enemy: table): any
---@param ... any
---@return table[]
local function boxed(convert, ...)
    local values = {}
    for index = 1, select("#", ...) do
        local value = select(index, ...)
        values[index] = { value = homes[value] and convert(value) or value }
    end
    return values
end

---@param target string
---@param options? table
---@return table?
function World:spawn(target, options)
    local id = request(self, "spawn", { target = target, options = options })
    return id and enemy_of(self, id)
end

---@param path string
function World:start_level(path)
    request(self, "start_level", { path = path })
end

---@param path string
---@param params? table
function World:start_stage(path, params)
    request(self, "start_stage", { path = path, params = params })
end

---@param name string
---@param value any
function World:set_setting(name, value)
    request(self, "set_setting", { name = name, value = value })
end

---@param bounds number[]
function World:set_bounds(bounds)
    request(self, "set_bounds", { bounds = bounds })
end

---@param players table[]
function World:set_players(players)
    request(self, "set_players", { players = players })
end

---@param count? number
function World:tick(count)
    request(self, "tick", { count = math.tointeger(count or 1) or count })
end

---@param seconds number
function World:run(seconds)
    request(self, "run", { seconds = seconds })
end

---@param condition fun(): any
---@param seconds? number
function World:run_until(condition, seconds)
    seconds = seconds or DEFAULT_PATIENCE
    local ticks_left = request(self, "run_until", { seconds = seconds })
    if type(condition) ~= "function" then
        error("run_until: `condition` must be a function, got " .. type(condition), 0)
    end
    while not condition() do
        if ticks_left == 0 then
            error(("run_until: the condition is still false after %s s"):format(seconds), 0)
        end
        ticks_left = ticks_left - 1
        self:tick()
    end
end

---@param enemy table|integer
---@param damage number
---@param source? integer
---@return number
function World:hit(enemy, damage, source)
    return request(self, "hit", { enemy = id_of(enemy), damage = damage, source = source })
end

---@return table[]
function World:players()
    return request(self, "players", {})
end

---@return integer
function World:player_hits()
    return request(self, "player_hits", {})
end

---@param name string
---@param value any
function World:answer(name, value)
    if type(value) == "function" then
        error("answer: `value` must be plain data; a function belongs in the project's stand-ins", 0)
    end
    request(self, "answer", { name = name, value = value })
end

---@param enemy table|integer
---@param name string
---@param data? any
function World:send(enemy, name, data)
    request(self, "send", { enemy = id_of(enemy), name = name, data = id_of(data) })
end

---@param enemy table|integer
---@param name string
---@param ... any
---@return any
function World:call(enemy, name, ...)
    return request(self, "call", { enemy = id_of(enemy), name = name, args = boxed(id_of, ...) })
end

---@param name string
---@param ... any
---@return any
function World:call_function(name, ...)
    local args = boxed(function(enemy) return { ["$entity"] = enemy.id } end, ...)
    return request(self, "call_function", { name = name, args = args })
end

---@param enemy table|integer
---@return boolean
function World:is_alive(enemy)
    return request(self, "is_alive", { enemy = id_of(enemy) })
end

---@param enemy table|integer
---@return string?
function World:phase(enemy)
    return request(self, "phase", { enemy = id_of(enemy) })
end

---@param enemy table|integer
---@param name string
---@return table
function World:component(enemy, name)
    return request(self, "component", { enemy = id_of(enemy), name = name })
end

---@param name string
---@return table
function World:service(name)
    return request(self, "service", { name = name })
end

---@param kind? string
---@return table[]
function World:enemies(kind)
    local enemies = {}
    for index, id in ipairs(request(self, "enemies", { kind = kind })) do
        enemies[index] = enemy_of(self, id)
    end
    return enemies
end

---@param event table
---@param fields table
---@return boolean
local function has_fields(event, fields)
    for key, value in pairs(fields) do
        if not same(event[key], id_of(value)) then
            return false
        end
    end
    return true
end

---@param name? string
---@param fields? table
---@return table[]
function World:events(name, fields)
    repeat
        local batch = request(self, "events", { from = self and self._events and #self._events })
        for _, event in ipairs(batch) do
            local named = self._named[event.event] or {}
            self._named[event.event] = named
            named[#named + 1], self._events[#self._events + 1] = event, event
        end
    until #batch == 0
    if type(name or "") ~= "string" or type(fields or {}) ~= "table" then
        error("events: expected an event's name and a table of fields, either of which may be nil", 0)
    end
    local found = {}
    for _, event in ipairs(name and (self._named[name] or {}) or self._events) do
        if not fields or has_fields(event, fields) then
            found[#found + 1] = event
        end
    end
    return found
end

---@param fields? table
---@return table[]
function World:bullets(fields)
    local found, seen, names = {}, 0, {}
    for name in pairs(type(fields) == "table" and fields or {}) do
        names[tostring(name)] = true
    end
    repeat
        local batch = request(self, "bullets", { from = seen, fields = names })
        if type(fields or {}) ~= "table" then
            error("bullets: expected a table of fields, or nil", 0)
        end
        for _, bullet in ipairs(batch) do
            found[#found + 1] = has_fields(bullet, fields or {}) and bullet or nil
        end
        seen = seen + #batch
    until #batch == 0
    return found
end

---@param shot table
function World:shoot(shot)
    request(self, "shoot", { shot = shot })
end

---@return integer
function World:bomb()
    return request(self, "bomb", {})
end

---@param text string
---@param body function
---@return table
function World:expect_fault(text, body)
    if type(text) ~= "string" or type(body) ~= "function" then
        error("expect_fault: expected some of the fault's text and a function", 0)
    end
    self._awaited, self._caught = text, nil
    local _ <close> = setmetatable({}, { __close = function() self._awaited = nil end })
    body()
    if not self._caught then
        error(("expect_fault: no fault contained %q"):format(text), 0)
    end
    return self._caught
end

---Wraps a function, so that an argument which it would ignore is an error.
---@param name string
---@param body function
---@param count integer How many it takes.
---@param first integer The place of the first of those, which is 2 in a method.
---@return function
local function refusing_extras(name, body, count, first)
    return function(...)
        for place = first + count, select("#", ...) do
            if select(place, ...) ~= nil then
                local given = select("#", ...) - first + 1
                error(("%s: takes %d argument%s, got %d"):format(name, count, count == 1 and "" or "s", given), 0)
            end
        end
        return body(...)
    end
end

local ARGUMENT_COUNTS = {
    answer = 2, bomb = 0, bullets = 1, component = 2, enemies = 1, events = 2, expect_fault = 2, hit = 3,
    is_alive = 1, phase = 1, player_hits = 0, players = 0, run = 1, run_until = 2, send = 3, service = 1,
    set_bounds = 1, set_players = 1, set_setting = 2, shoot = 1, spawn = 2, start_level = 1, start_stage = 2,
    tick = 1,
}
for name, count in pairs(ARGUMENT_COUNTS) do
    World[name] = refusing_extras(name, World[name], count, 2)
end

---@param options? table
---@return table
local function new_world(options)
    local world = setmetatable({ _enemies = {}, _events = {}, _named = {} }, World)
    world._index = request(world, "new_world", { options = options })
    return world
end

return {
    new = refusing_extras("new_world", new_world, 1, 1),
    check_faults = function()
        if unexpected_fault then
            error(unexpected_fault, 0)
        end
    end,
}
