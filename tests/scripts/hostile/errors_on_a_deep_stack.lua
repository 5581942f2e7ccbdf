-- fault: budget
local function dive(depth)
  while depth == 0 do pcall(error) end
  return 1 + dive(depth - 1)
end
dive(20000)
