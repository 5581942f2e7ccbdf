-- fault: quota
while true do pcall(spawn_bullet, 0, 0, 1, 0, 1) end
