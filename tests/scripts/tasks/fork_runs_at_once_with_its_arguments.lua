-- prints: a b after false true
local function tick() return math.floor(get_frame_time() * 60 + 0.5) end
function on_spawn()
  local task = fork(function(first, second) print(first); print(second); wait(0.1) end, "a", "b")
  print("after"); print(task:is_done())
  fork(function() task:join(); print(task:is_done() and tick() == 6) end)
end
