-- fault: budget
local function spin() return spin() end spin()
