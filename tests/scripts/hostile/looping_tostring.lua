-- fault: budget
print(setmetatable({}, { __tostring = function() while true do end end }))
