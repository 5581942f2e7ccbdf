-- fault: budget
while true do end
