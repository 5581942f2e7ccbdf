-- fault: budget
while true do pcall(game.start_frame, game, "missing.json") end
