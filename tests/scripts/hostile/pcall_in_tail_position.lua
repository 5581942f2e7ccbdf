-- fault: budget
return pcall(function() while true do end end)
