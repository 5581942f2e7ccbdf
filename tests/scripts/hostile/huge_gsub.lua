-- fault: memory or budget
local text = ("a"):rep(1 << 20)
return text:sub(1, 5000):gsub(".", { a = text })
