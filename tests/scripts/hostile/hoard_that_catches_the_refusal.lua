-- fault: memory
local hoard, text = {}, ("a"):rep(1 << 20)
while true do pcall(function() hoard[#hoard + 1] = text .. #hoard end) end
