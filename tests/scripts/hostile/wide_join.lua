-- fault: memory
local s = ("a"):rep(3 << 20)
while true do s = s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s end
