-- fault: budget
local text = ("a"):rep(1 << 20)
while true do local _ = text .. "b" end
