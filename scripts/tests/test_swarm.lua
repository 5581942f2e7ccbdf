local function swarm(world)
    for place = 0, 2 do
        world:spawn("kamikaze_swarm", { x = 520, y = 100 + 60 * place, params = { formation_offset = place } })
    end
    return world:enemies()
end

test("members dive half a second apart", function()
    local world = new_world()
    local members = swarm(world)
    world:run_until(function() return members[3].state == "attack" end, 3)
    local screams = world:events("play_sound")
    assert_eq(#screams, 3)
    assert_near(screams[2].tick - screams[1].tick, 30, 2)
    assert_near(screams[3].tick - screams[2].tick, 30, 2)
end)

test("a dead member leaves the shared list", function()
    local world = new_world()
    local members = swarm(world)
    assert_eq(world:call(members[1], "swarm_size"), 3)
    world:hit(members[2], 8)
    assert_eq(world:call(members[1], "swarm_size"), 2)
end)
