-- fault: runtime
setmetatable({}, { __mode = "v" })
