-- fault: runtime
error(("a"):rep(1 << 20))
