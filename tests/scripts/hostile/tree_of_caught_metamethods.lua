-- fault: budget or memory
local tree = setmetatable({}, { __add = pcall, __call = function(self)
  return self + 1, self + 1, self.missing.field
end })
return tree + 1
