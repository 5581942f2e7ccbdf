-- prints: on
function on_spawn()
  local task
  task = fork(function()
    wait(0.1)
    coroutine.wrap(function() task:cancel() end)()
    print("on"); wait(0.1); print("never")
  end)
end
