-- fault: budget
for match in ("a"):rep(300):gmatch(".-.-.-.-.-b") do print(match) end
