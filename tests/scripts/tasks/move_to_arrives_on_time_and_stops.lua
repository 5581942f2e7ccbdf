-- prints: 30 100.0 50.0 0.0 45 0.0
local function tick() return math.floor(get_frame_time() * 60 + 0.5) end
function on_spawn(entity)
  fork(function()
    wait_ticks(1)
    move_to(entity, 100, 50, 29 / 60, "out_cubic")
    print(tick()); print(entity.x); print(entity.y); print(entity.vx)
    move_to(entity, 0, 0, 0.25)
    print(tick()); print(entity.x)
  end)
end
