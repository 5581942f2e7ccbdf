-- fault: budget
while true do xpcall(error, error) end
