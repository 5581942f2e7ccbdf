-- fault: memory
local text = "a"
while true do text = text .. text end
