-- prints: 1 4 4 5
local function tick() return math.floor(get_frame_time() * 60 + 0.5) end
function on_spawn()
  fork(function()
    wait(0); print(tick())
    wait_ticks(3); print(tick())
    wait_ticks(0); print(tick())
    wait_ticks(); print(tick())
  end)
end
