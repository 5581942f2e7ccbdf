-- prints: before true
function on_spawn()
  local task
  task = fork(function() wait(0.1); print("before"); task:cancel(); print("after") end)
  fork(function() task:join(); print(task:is_done()) end)
end
