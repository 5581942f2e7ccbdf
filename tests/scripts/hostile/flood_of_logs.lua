-- fault: quota
while true do print(("a"):rep(1000)) end
