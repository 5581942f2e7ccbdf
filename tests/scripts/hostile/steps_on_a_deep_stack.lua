-- fault: budget or quota
local function dive(depth)
    if depth > 0 then return 1 + dive(depth - 1) end
    while true do pcall(game.detach, game, 1 << 40) end
end
dive(5000)
