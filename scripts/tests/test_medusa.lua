test("each card fires, and clears the last one's bullets", function()
    local world = new_world()
    local medusa = world:spawn("medusa")
    for _, card in ipairs { "whirlpool", "frost", "comets", "lighthouse", "tentacles", "bloom" } do
        world:run_until(function()
            if world:phase(medusa) ~= card then
                world:hit(medusa, 20)
            end
            return world:phase(medusa) == card
        end)
        world:run(0.5)
        assert_eq(#world:bullets(), 0)
        world:run(2)
        assert(#world:bullets() > 10, card)
    end
    world:hit(medusa, medusa.health)
    assert_eq(#world:bullets(), 0)
end)

test("a bomb leaves the lighthouse's beams", function()
    local world = new_world()
    world:spawn("scripts/enemies/medusa/lighthouse.lua")
    world:run(3)
    assert(world:bomb() > 30)
    assert_eq(#world:bullets(), 8)
end)

test("a player's shot hurts her", function()
    local world = new_world()
    local medusa = world:spawn("medusa")
    world:run(1.5)
    world:shoot { x = 100, y = medusa.y, damage = 25 }
    world:run(1)
    assert_eq(medusa.health, medusa.max_health - 25)
end)
