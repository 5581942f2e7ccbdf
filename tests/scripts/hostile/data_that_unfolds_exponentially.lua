-- fault: quota
local data = {}
for _ = 1, 100 do data = { data, data } end
spawn_bullet(0, 0, 1, 0, 1, data)
