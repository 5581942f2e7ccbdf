-- fault: runtime
local function again() coroutine.wrap(again)() end
again()
