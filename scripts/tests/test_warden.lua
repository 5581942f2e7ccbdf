local function fight_until(world, warden, phase)
    world:run_until(function()
        world:hit(warden, 5)
        return world:phase(warden) == phase
    end)
end

test("its guards shield it until the last one falls", function()
    local world = new_world()
    local warden = world:spawn("warden")
    fight_until(world, warden, "guards")
    world:run(3)
    assert_eq(world:hit(warden, 100), 0)
    local guards = world:enemies("warden_guard")
    assert_eq(#guards, 6)
    for _, guard in ipairs(guards) do
        world:hit(guard, guard.health)
    end
    world:run(2)
    assert_eq(world:phase(warden), "siege")
end)

test("the level plays every phase and is cleared", function()
    local world = new_world()
    world:start_level("scripts/levels/warden.wgf.json")
    world:run_until(function()
        for _, enemy in ipairs(world:enemies()) do
            world:hit(enemy, 5)
        end
        return world:events("frame_cleared")[1]
    end)
    local phases = {}
    for index, event in ipairs(world:events("phase_started", { id = 1 })) do
        phases[index] = event.name
    end
    assert_eq(phases, { "arrival", "spiral", "volleys", "guards", "siege", "bloom", "collapse" })
    assert_eq(#world:events("add_score", { points = 20000 }), 1)
end)
