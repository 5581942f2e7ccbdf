-- fault: budget
local function dive(depth)
  coroutine.yield()
  while depth == 0 do depth = 0 end
  pcall(dive, depth - 1)
end
local resume = coroutine.wrap(dive)
while true do resume(1500) end
