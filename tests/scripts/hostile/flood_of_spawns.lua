-- fault: quota
while true do spawn_enemy("grunt", 0, 0) end
