-- fault: budget
local keys = {}
for n = 1, 20000 do keys[n * 3] = n end
while true do for _ in pairs(keys) do end end
