-- fault: budget
local a, b = ("a"):rep(3 << 20), ("a"):rep(3 << 20)
while a == b do end
