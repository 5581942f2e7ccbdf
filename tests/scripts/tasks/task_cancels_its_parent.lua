-- prints: child
function on_spawn()
  local parent
  parent = fork(function()
    wait(0.1)
    fork(function() print("child"); parent:cancel(); print("orphan") end)
    print("parent")
  end)
end
