-- Tasks that wait in every sort of frame. A tick may end at any `pause`.
local cases = {}

local function pause(...)
    wait_ticks()
    return ...
end

local function closable(name)
    return setmetatable({}, { __close = function(_, problem) print("closed", name, problem) end })
end

function cases.protected_calls()
    print(pcall(function() return pause(1), pcall(pause, 2, nil) end))
    print(pcall(pcall, xpcall, function() error(pause("deep")) end, function(problem) return problem .. "!" end))
    print(xpcall(xpcall, print, function() pause() error("inner", 0) end, string.upper))
    print(pcall(wait_ticks, 2))
    local function nest(depth)
        pause()
        return depth > 0 and select(2, pcall(nest, depth - 1)) or error("bottom", 0)
    end
    print(pcall(nest, 5))
end

function cases.loops()
    local fruit = { fig = 1, apple = 2, [3] = 3, [true] = 4 }
    for key, value in pairs(fruit) do
        print(key, pause(value))
        fruit.plum, fruit.fig = 5, nil
    end
    for key in pairs({ a = 1, b = 2, c = 3 }) do print(pause(key)) end
    for key in next, fruit do print(pause(key)) end
    for index, value in ipairs({ "a", "b" }) do print(index, pause(value)) end
    for key, value in ("a=1, b=2, c=3"):gmatch("(%w)=(%d)") do print(key, pause(value)) end
    for place, code in utf8.codes("né") do print(place, pause(code)) end
    for place in utf8.codes("né", true) do print(pause(place)) end
    for count = 3, 1, -1 do
        for fraction = 0.5, 1, 0.5 do print(count, pause(fraction)) end
    end
    for count = math.maxinteger - 1, math.maxinteger do print(pause(count)) end
    for count in function(_, last) return pause(last < 3 and last + 1 or nil) end, nil, 0 do print(count) end
    local count = 0
    ::again::
    count = pause(count) + 1
    if count < 3 then goto again end
end

function cases.varargs_and_tail_calls()
    local function spread(first, ...)
        pause()
        return select("#", ...), first, pause(...)
    end
    local function relay(...) return spread(...) end
    local function last_of_all(...) return wait_ticks(select("#", ...)) end
    print(relay())
    print(relay(1, nil, 3, nil))
    print(last_of_all(1, 2))
    print(select("#", relay(table.unpack({}, 1, 300))))
    print(setmetatable({}, { __call = function(_, ...) return pause(...) end })(4, 5))
end

function cases.half_built_values()
    local list = { 1, nil, pause(3), name = pause("n"), [pause("key")] = { pause(4), pause(5, 6) }, nil, 7, pause(8) }
    print(#list, list.name, list.key[3], list[6])
    print("a" .. pause("b") .. 1 + pause(2) * 3, pause(false) or pause("else"), ("x"):rep(pause(2), pause("-")))
    local holes = { 1, 2, 3, 4, 5, 6, 7, 8 }
    holes[8], holes[7], holes[6] = nil, nil, nil
    print(#holes)
    holes[8] = nil
    holes[2] = pause(nil)
    print(#holes, pause(string.pack("d", 0 / 0) == string.pack("d", pause(0 / 0))), pause(-0.0), math.type(pause(1)))
end

function cases.coroutines()
    local inner = coroutine.wrap(function(...)
        local sum = ...
        for round = 1, 3 do sum = sum + select(2, pcall(coroutine.yield, round, sum)) end
        return sum
    end)
    local outer = coroutine.create(function()
        while true do coroutine.yield(inner(10)) end
    end)
    local fresh, bare = coroutine.create(print), coroutine.wrap(coroutine.yield)
    bare()
    for _ = 1, 6 do print(coroutine.status(outer), pause(coroutine.resume(outer))) end
    print(coroutine.close(outer))
    print(coroutine.resume(fresh, "late"), pause(bare("echo")), coroutine.status(fresh))
    print(pause(coroutine.running()) == coroutine.running())
end

function cases.closing()
    do
        local _ <close> = closable("first")
        local _ <close> = nil
        local _ <close> = closable("second")
        pause()
    end
    for _ in next, { 1, 2 }, nil, closable("loop") do pause() end
    print(pcall(function()
        local _ <close> = closable("failing")
        error(pause("why"), 0)
    end))
    local threads = {}
    for _, finish in ipairs({ coroutine.yield, error }) do
        threads[#threads + 1] = coroutine.create(function()
            local _ <close> = closable("outer")
            for _ in next, { 1 }, nil, closable("inner") do finish("ended", 0) end
        end)
        coroutine.resume(threads[#threads])
    end
    for _, thread in ipairs(threads) do print(pause(coroutine.status(thread)), coroutine.close(thread)) end
end

function cases.captured_locals(entity)
    local count, closures = 0, {}
    local function bump() count = count + 1 end
    radiant.events.listen(entity, "bump", function() count = count + 10 end)
    local child = fork(function()
        while true do count = pause(count) + 100 end
    end)
    for round = 1, 3 do
        local own = round
        closures[round] = function() own = own + count return own end
        pause(bump(), radiant.events.trigger_async(entity, "bump"))
        own = own * 2
    end
    child:cancel()
    local function itself(depth) return depth > 0 and itself(pause(depth) - 1) or count end
    print(closures[1](), closures[2](), pause(closures[3])(), itself(2))
    local left_behind
    fork(function()
        local orphan = 1
        left_behind = function() orphan = orphan + 1 return orphan end
        wait(99)
    end):cancel()
    print(pause(left_behind()), left_behind())
end

function cases.waits(entity)
    local dial = { value = 0 }
    local turning = fork(tween, dial, "value", 10, 0.5, "in_out_quad")
    fork(function() print(wait_for_message("hello")) end)
    fork(function() print(wait_until(function() return dial.value > 4 and dial.value end)) end)
    print(move_to(entity, 10, 20, 0.3, "out_back"), entity.x, turning:is_done())
    send(entity, "hello", { [7] = true })
    turning:join()
    wait(0.12)
    print(dial.value, turning:is_done(), math.random(1000))
end

function cases.tracebacks()
    local function fails() return pause() + 1 end
    local function relay() return fails() end
    radiant.set_timer("report", 0.2, function() print("done") end)
    local _ = relay()
end

function on_spawn(entity, params)
    entity.cases = radiant.keys(cases)
    fork(function()
        if params.case then cases[params.case](entity) end
        print("done")
    end)
end
