-- fault: memory or budget
local function again() return 1 + again() end
again()
