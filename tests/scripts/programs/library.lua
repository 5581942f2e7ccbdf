BLOCK()
return { run = FUNCTION, data = DATA }
