-- fault: budget
local class = { __close = function(self)
  local _ <close> = self.next
  local _ <close> = self.next
  return self.missing.field
end }
local tree = false
for _ = 1, 40 do tree = setmetatable({ next = tree }, class) end
pcall(function() local _ <close> = tree end)
