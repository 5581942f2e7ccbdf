-- fault: budget
return ("x" .. (" "):rep(200000) .. "x"):match("^%s*(.-)%s*$")
