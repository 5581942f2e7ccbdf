-- fault: runtime
print(setmetatable({}, { __tostring = function(self) print(self) end }))
