-- fault: quota
while true do send(1, "hello") end
