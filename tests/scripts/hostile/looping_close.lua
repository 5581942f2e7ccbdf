-- fault: budget
local function spin() while true do end end
local _ <close> = setmetatable({}, { __close = spin })
spin()
