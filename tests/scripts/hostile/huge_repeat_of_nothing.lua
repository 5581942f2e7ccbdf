-- fault: budget
return (""):rep(1 << 60)
