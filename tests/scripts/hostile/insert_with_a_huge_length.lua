-- fault: budget
table.insert(setmetatable({}, { __len = function() return 1 << 60 end }), 1, 0)
