test("it snipes at the player", function()
    local world = new_world()
    world:set_players({ { x = 700, y = 0 } })
    world:spawn("boss_crab")
    world:tick()
    local shot = world:events("spawn_bullet")[1]
    assert_near(shot.vx, 0)
    assert_near(shot.vy, -300)
end)

test("it chases when its time is up, and rages when badly hurt", function()
    local world = new_world()
    local crab = world:spawn("boss_crab", { health = 100, params = { phase1_duration = 1 } })
    world:run(0.9)
    assert_eq(crab.phase, 1)
    world:run(0.2)
    assert_eq(crab.phase, 2)
    world:hit(crab, 71)
    world:tick()
    assert_eq(crab.phase, 3)
    assert_eq(world:events("set_sprite", { target = crab })[1].name, "boss_crab_rage")
end)

test("its callbacks work on a plain table", function()
    local points
    function add_score(value) points = value end
    dofile("scripts/enemies/boss_crab.lua")
    local crab = { x = 1, y = 2 }
    on_hit(crab)
    on_death(crab)
    assert_eq(points, 5000)
end)
