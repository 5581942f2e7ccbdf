-- fault: runtime
local function again() error(select(2, pcall(again)), 0) end
again()
