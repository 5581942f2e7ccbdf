-- prints: true false false 1
function on_spawn()
  fork(function()
    print((select(2, coroutine.running()))); print(coroutine.isyieldable()); print((pcall(coroutine.yield)))
    pcall(wait, 0.1)
    print(coroutine.wrap(function() coroutine.yield(1) end)())
  end)
end
