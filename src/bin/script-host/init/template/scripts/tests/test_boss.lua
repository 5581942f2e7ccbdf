-- Run with: script-host test scripts/tests

test("nothing hurts it while it arrives", function()
    local world = new_world()
    local boss = world:spawn("boss")
    world:tick()
    assert_eq(world:hit(boss, 50), 0)
end)

test("it turns furious below half health", function()
    local world = new_world()
    local boss = world:spawn("boss")
    world:run_until(function() return world:phase(boss) == "rings" end)
    world:hit(boss, boss.max_health * 0.6)
    world:tick()
    assert_eq(world:phase(boss), "fury")
    assert_eq(#world:events("play_sound", { sound = "roar" }), 1)
end)

test("beating it scores", function()
    local world = new_world()
    world:start_level("scripts/levels/first.wgf.json")
    world:run(3)
    local boss = world:enemies("boss")[1]
    world:hit(boss, boss.health)
    assert_eq(world:events("add_score")[1].points, 1000)
end)
