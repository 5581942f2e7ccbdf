-- fault: memory
return ("a"):rep(1 << 40)
