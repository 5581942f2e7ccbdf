-- fault: runtime
local loop = {}
setmetatable(loop, { __call = loop })()
