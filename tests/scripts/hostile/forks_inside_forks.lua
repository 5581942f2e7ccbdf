-- fault: runtime
local function again() fork(again) end
again()
