-- prints: child child true
function on_spawn()
  local child
  fork(function()
    child = fork(function() while true do wait(0.1); print("child") end end)
    wait(0.25)
  end)
  fork(function() wait(1); print(child:is_done()) end)
end
