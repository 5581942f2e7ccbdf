-- prints: now 0 later 7
local function tick() return math.floor(get_frame_time() * 60 + 0.5) end
function on_spawn()
  fork(function()
    print(wait_until(function() return "now" end)); print(tick())
    print(wait_until(function() return tick() == 7 and "later" end)); print(tick())
  end)
end
