-- fault: budget
local function spin() while true do end end
coroutine.wrap(function()
  local _ <close> = setmetatable({}, { __close = spin })
  spin()
end)()
