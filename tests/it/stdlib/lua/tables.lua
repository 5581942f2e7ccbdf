-- luacheck: read globals report spy try

local max, min = math.maxinteger, math.mininteger

try(table.move, {}, 0, max, 1)
try(table.move, {}, min, -1, 1)
try(table.move, {}, 1, 3, max - 1)
try(table.move, { 1, 2 }, 1, 2, max - 1)
try(table.move, { [min] = 1, [min + 1] = 2 }, min, min + 1, 1)
try(table.move, "abc", 1, 2, 1, {})
try(table.unpack, { [max] = 1 }, max - 1, max)
try(table.unpack, spy { [max] = 1 }, max, max)
try(table.unpack, {}, 1, 2000000)
try(table.unpack)
try(table.concat, { [max] = "z" }, "-", max, max)
try(table.insert, spy({}, max), "wraps")
try(table.remove, spy({}, max))
try(table.remove, { [0] = "zero" })
try(table.insert, {})

local always_equal = { __eq = function() report("eq") return true end }
try(table.move, setmetatable({ 1, 2, 3 }, always_equal), 1, 3, 2, setmetatable({}, always_equal))

local target = {}
local meddler = setmetatable({}, { __index = function(_, key)
    setmetatable(target, { __newindex = function(_, ...) report("late", ...) end })
    return key
end })
try(table.move, meddler, 1, 2, 1, target)

try(table.sort)
try(table.sort, { 1 }, "unchecked")
try(table.sort, { 1, 2 }, "checked")
try(table.sort, { 1, "2" })
try(table.sort, { {}, {} })
try(table.sort, spy({}, max))
try(table.sort, { 1, 2 }, function() error { "own" } end)
try(coroutine.wrap(function() table.sort({ 1, 2 }, coroutine.yield) end))

local close = { 2 ^ 53 + 2, (1 << 53) + 1, 2 ^ 53, max, 2 ^ 63, -math.huge, min + 1, -2 ^ 63 }
table.sort(close)
report(table.unpack(close))
