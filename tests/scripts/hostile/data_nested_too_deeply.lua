-- fault: runtime
local data = {}
for _ = 1, 10000 do data = { data } end
spawn_bullet(0, 0, 1, 0, 1, data)
