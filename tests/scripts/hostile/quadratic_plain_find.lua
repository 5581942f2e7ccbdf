-- fault: budget
local text = ("a"):rep(2000000)
while true do text:find(("a"):rep(1000) .. "b", 1, true) end
