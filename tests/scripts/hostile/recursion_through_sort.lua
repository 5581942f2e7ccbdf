-- fault: runtime
local function again() table.sort({ 1, 2 }, again) end
again()
