-- prints: asked despawn forked
function on_spawn(entity)
  fork(function() wait(0.1); despawn(entity); print("asked"); wait(0.001); print("never") end)
  fork(function() wait(0.105); print("never") end)
end
function on_despawn()
  print("despawn")
  fork(function() print("forked"); wait(0.1); print("never") end)
end
