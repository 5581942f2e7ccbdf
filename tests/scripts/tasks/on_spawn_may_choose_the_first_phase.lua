-- prints: two
function on_spawn() go_to_phase("two") end
phase("one", function() print("one") end)
phase("two", function() print("two") end)
