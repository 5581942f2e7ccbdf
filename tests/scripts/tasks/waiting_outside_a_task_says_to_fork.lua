-- prints: fork fork itself
function on_spawn()
  print(select(2, pcall(wait, 1)):match("fork"))
  local task
  task = fork(function()
    print(select(2, coroutine.resume(coroutine.create(wait), 1)):match("fork"))
    wait(0)
    print(select(2, pcall(task.join, task)):match("itself"))
  end)
end
