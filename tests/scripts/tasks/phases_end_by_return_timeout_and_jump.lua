-- prints: spawn one exit two 12 tock tock four 27 three
local function tick() return math.floor(get_frame_time() * 60 + 0.5) end
function on_spawn() print("spawn") end
phase("one", { on_exit = function() print("exit") end }, function() print("one"); wait(0.2) end)
phase("two", { timeout = 0.25 }, function()
  print("two"); print(tick())
  fork(function() while true do wait(0.1); print("tock") end end)
  wait(99)
end)
local jumped
phase("three", function()
  if not jumped then jumped = true; go_to_phase("four"); print("never") end
  print("three"); wait(99)
end)
phase("four", function() print("four"); print(tick()); wait(0.1); go_to_phase("three") end)
