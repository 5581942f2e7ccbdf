-- fault: budget
local text = ("a"):rep(1 << 20)
while true do utf8.len(text:upper()) end
