-- fault: memory or budget
local parts, text = {}, ("a"):rep(1 << 20)
for n = 1, 10000 do parts[n] = text end
return table.concat(parts)
