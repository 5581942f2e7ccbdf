-- prints: true 0.0
function on_spawn(entity)
  local move = fork(move_to, entity, 0, 0, 10)
  fork(function() wait(0.5); print(entity.vx < 0); move:cancel(); print(entity.vx) end)
end
