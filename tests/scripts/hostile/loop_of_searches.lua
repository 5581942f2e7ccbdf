-- fault: budget
while true do game:find_entities { near = Vec2.zero, radius = 1e300 } game:get_setting("a") game:get_bounds() end
