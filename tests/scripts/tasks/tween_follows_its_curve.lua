-- prints: 25 90.0 60
local function tick() return math.floor(get_frame_time() * 60 + 0.5) end
function on_spawn(entity)
  local glow = { size = 0 }
  fork(tween, glow, "size", 100, 1, "in_quad")
  fork(function() wait(0.5); print(math.floor(glow.size + 0.5)) end)
  fork(function() tween(entity, "rotation", 90, 1); print(entity.rotation); print(tick()) end)
end
