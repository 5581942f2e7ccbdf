-- fault: budget
local class = { __close = function(self)
  local _ <close> = self.next
  local _ <close> = self.next
  return self.missing.field
end }
local tree = false
for _ = 1, 40 do tree = setmetatable({ next = tree }, class) end
local thread = coroutine.create(function()
  local _ <close> = tree
  coroutine.yield()
end)
coroutine.resume(thread)
coroutine.close(thread)
