-- fault: quota or budget
while true do game:spawn_formation("the_games_own", 0, 0, { type = "circle", count = 1000, delay = 1000 }) end
