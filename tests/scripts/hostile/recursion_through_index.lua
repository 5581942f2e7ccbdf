-- fault: runtime
return setmetatable({}, { __index = function(self, key) return self[key + 1] + 1 end })[1]
