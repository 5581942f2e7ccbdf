-- fault: runtime
local loop = {}
return setmetatable(loop, { __index = loop }).missing
