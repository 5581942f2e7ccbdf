-- prints: 4 8 12 15
local function tick() return math.floor(get_frame_time() * 60 + 0.5) end
function on_spawn()
  fork(function()
    for _ = 1, 4 do wait(0.0625); print(tick()) end
  end)
end
