local STAGE = "scripts/stages/trench.stage.lua"
local CAPTURE = { sound = "card_captured" }

---One field of each of the matching events so far.
---@return any[]
local function column(world, event, field, fields)
    local values = {}
    for index, line in ipairs(world:events(event, fields)) do
        values[index] = line[field]
    end
    return values
end

---A world in which the Angler has just begun her first card.
local function meet_angler(settings)
    local world = new_world { settings = settings }
    local angler = world:spawn("angler")
    world:run_until(function()
        return world:phase(angler) == "false_dawn"
    end)
    return world, angler
end

---Empties one health bar after another, and gives the titles of the cards that she played.
---@return string[]
local function capture_all(world, angler)
    world:run_until(function()
        world:hit(angler, angler.health)
        return not world:is_alive(angler)
    end)
    local titles = {}
    for _, line in ipairs(world:events("phase_started", { id = angler })) do
        titles[#titles + 1] = line.data and line.data.title
    end
    return titles
end

test("a wave waits for the one before it", function()
    local world = new_world()
    world:start_stage(STAGE)
    world:run(8)
    assert(#world:enemies("lanternfish") > 0)
    assert_eq(#world:events("spawned", { kind = "eel" }), 0)
    for _, enemy in ipairs(world:enemies()) do
        world:hit(enemy, enemy.health)
    end
    world:run(1.2)
    assert_eq(#world:enemies("eel"), 2, "the first of each stream")
    world:run(1.5)
    assert_eq(#world:enemies("eel"), 10)
end)

test("the stage ends when the boss goes", function()
    local world = new_world { dt = 0.1 }
    world:start_stage(STAGE)
    world:run_until(function()
        return world:enemies("angler")[1]
    end, 120)
    world:run(5)
    assert_eq(world:events("stage_ended"), {})
    capture_all(world, world:enemies("angler")[1])
    world:tick(2)
    assert_eq(column(world, "stage_ended", "completed"), { true })
    assert_eq(#world:enemies(), 0)
    assert_eq(world:bullets(), {})
end)

test("the midboss drops a bomb only if it is beaten", function()
    local world = new_world { dt = 0.1 }
    local nautilus = world:spawn("nautilus")
    world:run(23)
    assert(not world:is_alive(nautilus))
    assert_eq(world:events("spawn_powerup"), {})
    world:hit(world:spawn("nautilus"), 1000)
    assert_eq(column(world, "spawn_powerup", "type"), { "bomb" })
end)

test("each capture earns its card's bonus", function()
    local world, angler = meet_angler()
    assert_eq(capture_all(world, angler), { "False Dawn", "Marine Snow", "Maw of the Deep" })
    assert_eq(column(world, "add_score", "points"), { 10000, 15000, 25000, 30000 })
    assert_eq(#world:events("play_sound", CAPTURE), 3)
end)

test("a card that times out earns nothing, and she leaves after the last", function()
    local world = new_world { dt = 0.1 }
    local angler = world:spawn("angler")
    world:run(110)
    assert_eq(column(world, "phase_ended", "reason", { id = angler }), { "timeout", "timeout", "timeout", "timeout" })
    assert_eq(world:events("add_score"), {})
    assert_eq(#world:enemies(), 0)
    assert_eq(world:bullets(), {})
end)

test("a hit on a lure hurts her by half as much", function()
    local world, angler = meet_angler()
    world:hit(world:enemies("angler_lure")[1], 100)
    assert_eq(angler.health, angler.max_health - 50)
end)

test("a higher difficulty has denser rings, and the highest a third lure", function()
    for difficulty, expected in ipairs { { 26, 2 }, { 38, 2 }, { 52, 3 } } do
        local world, angler = meet_angler { difficulty = difficulty }
        world:run(1.5)
        assert_eq({ #world:bullets { id = angler }, #world:enemies("angler_lure") }, expected)
    end
end)

test("Undertow adds two lures, homing lasers and a card", function()
    local world, angler = meet_angler { undertow = true }
    assert_eq(#world:enemies("angler_lure"), 4)
    world:run(4)
    assert_eq(#world:bullets { colour = "#c77bff" }, 2)
    assert_eq(capture_all(world, angler), { "False Dawn", "Marine Snow", "Undertow", "Maw of the Deep" })
end)
