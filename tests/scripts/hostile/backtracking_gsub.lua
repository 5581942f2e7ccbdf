-- fault: budget
return ("a"):rep(300):gsub(".-.-.-.-.-b", "")
