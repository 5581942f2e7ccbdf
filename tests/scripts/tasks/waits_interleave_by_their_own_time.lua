-- prints: a b a a b
function on_spawn()
  fork(function() for _ = 1, 2 do wait(0.0035); print("b") end end)
  fork(function() for _ = 1, 3 do wait(0.002); print("a") end end)
end
