-- luacheck: read globals report try

for _, name in ipairs { "next", "pairs", "pcall", "xpcall", "getmetatable", "setmetatable", "tostring" } do
    try(_G[name])
    try(_G[name], nil)
    try(function() return _G[name](1, 2) end)
end

try(next, {}, "absent")
try(next, { a = 1 }, "absent")
try(next, { 1 }, 0 / 0)
try(next, { 1, 2 }, 2)
try(function() for _ in pairs(nil) do end end)
report(pairs({}) == next)
try(pairs, setmetatable({}, { __pairs = function() return 1, 2, 3, 4 end }))
try(pairs, setmetatable({}, { __pairs = function() end }))
try(pairs, setmetatable({}, { __pairs = 1 }))
local walk = coroutine.wrap(function() return pairs(setmetatable({}, { __pairs = coroutine.yield })) end)
try(walk)
try(walk, "resumed")

local object = {}
report(select(2, pcall(error, object)) == object)
try(pcall, pcall, error, "deep")
try(setmetatable({}, { __call = function(_, ...) return ... end }), 1, nil)
try(function() error("level", 2) end)
report(xpcall(error, function(...) return select("#", ...), "dropped" end))
report(xpcall(nil, function(cause) return cause end))
report(xpcall(error, function(cause) if cause == 1 then error(2) end return cause end, 1))
report((xpcall(error, error)))
report(xpcall(string.gsub, function(cause) return { cause } end, "a", ".", error))
local function endless() return pcall(endless) end
report((endless()))

local metatable = {}
report(getmetatable(setmetatable({}, metatable)) == metatable)
report(getmetatable(setmetatable(setmetatable({}, metatable), nil)), getmetatable(1), getmetatable(type))
try(setmetatable, {})
try(setmetatable, {}, false)
for _, stand_in in ipairs { "locked", false } do
    local locked = setmetatable({}, { __metatable = stand_in })
    report(getmetatable(locked))
    try(setmetatable, locked, {})
    try(setmetatable, locked, nil)
end

for _, value in ipairs { 1, -0.0, 1e15, 1e100, 0.1, math.huge, math.mininteger, true, "a\0b" } do
    report(tostring(value))
    try(tostring, setmetatable({}, { __tostring = function() return value end }))
end
try(tostring, setmetatable({}, { __tostring = function() error { "own" } end }))
try(tostring, setmetatable({}, { __tostring = "uncallable" }))
for _, value in ipairs { {}, type, coroutine.create(type), setmetatable({}, { __name = "Named" }) } do
    report(tostring(value):match("^%a+: "))
    try(math.sin, value)
end
