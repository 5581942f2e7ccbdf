-- fault: runtime
local function again() string.gsub("a", "a", again) end
again()
