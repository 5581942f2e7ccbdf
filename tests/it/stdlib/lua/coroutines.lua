-- luacheck: read globals closer report try

for _, name in ipairs { "close", "create", "isyieldable", "resume", "status", "wrap" } do
    try(coroutine[name], nil)
    try(coroutine[name], {})
end

local outer
outer = coroutine.create(function()
    try(coroutine.close, outer)
    coroutine.wrap(function()
        report(coroutine.status(outer), coroutine.isyieldable(outer))
        try(coroutine.close, outer)
        try(coroutine.resume, outer)
    end)()
    report(coroutine.running() == outer)
    table.sort({ 1, 2 }, function() report(coroutine.isyieldable()) end)
end)
report(coroutine.status(outer), coroutine.resume(outer))
report(coroutine.status(outer), coroutine.resume(outer))

local fresh = coroutine.create(report)
report(coroutine.close(fresh), coroutine.status(fresh), coroutine.resume(fresh))

local failed = coroutine.create(function()
    local _ <close> = closer("late")
    error { "object" }
end)
report(coroutine.resume(failed))
report(coroutine.resume(failed))
report(coroutine.close(failed))
report(coroutine.close(failed))

local bare = coroutine.create(error)
report(coroutine.resume(bare, "at once"))
report(coroutine.close(bare))

local step = coroutine.wrap(function(...) return coroutine.yield(...) end)
report(step(1, nil, nil))
report(step())
try(step)
try(function() step() end)

local again
again = coroutine.wrap(function() again() end)
try(function() again() end)

try(function()
    coroutine.wrap(function()
        local _ <close> = closer("first", "replaced")
        local _ <close> = closer("second")
        error("original")
    end)()
end)
