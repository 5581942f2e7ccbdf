-- fault: runtime
string.format("%s", setmetatable({}, { __tostring = function(self) return ("%s"):format(self) end }))
