-- fault: memory
local hoard = {}
while true do hoard[#hoard + 1] = ("a"):rep(1 << 20) end
