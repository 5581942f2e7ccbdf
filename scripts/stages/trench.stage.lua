-- The Trench: a whole stage, for an 800x600 screen with the player at the left. It ends when its boss goes.
--
--     script-host run scripts/stages/trench.stage.lua --set difficulty=2 --dps 60 --seconds 150
--
-- The setting "difficulty" is 1, 2 or 3. `--set undertow=true` switches on the mod in scripts/mods/undertow.

local by_difficulty = require "stages.trench.by_difficulty"

local REST = 1
local BOSS_WARNING = 2.5

---Waits until a wave is gone, and then lets the player rest.
---@param wave Frame|Frame[]|EntityHandle|nil
local function fight(wave)
    game:wait_for_clear(assert(wave))
    wait(REST)
end

---Two streams of eels, one along the top and one along the bottom.
---@return Frame[]
local function streams()
    local stream = { type = "line", count = by_difficulty(5, 7, 9), spacing = 0, delay = 0.3 }
    return { game:spawn_formation("eel", 820, 110, stream), game:spawn_formation("eel", 820, 400, stream) }
end

---A wedge of urchins sinks while a wedge of jellyfish rises. Each points the way that it goes.
---@return Frame[]
local function pincer()
    local count = by_difficulty(3, 5, 7)
    return {
        game:spawn_formation("urchin", 620, -20, { type = "V-shape", count = count, facing = 90, delay = 0.15 }),
        game:spawn_formation("jellyfish", 420, 620, { type = "V-shape", count = count, facing = 270, delay = 0.15 }),
    }
end

---Wedges of lanternfish in one lane after another. They overlap, and count as one wave.
---@return Frame[]
local function shoals()
    local wedges = {}
    for index, y in ipairs { 150, 450, 300 } do
        local wedge = { type = "V-shape", count = by_difficulty(3, 5, 7), spacing = 40 }
        wedges[index] = game:spawn_formation("lanternfish", 820, y, wedge)
        wait(1.5)
    end
    return wedges
end

---The stage, in the order that the player sees it.
function stage()
    fight(game:start_frame("scripts/levels/trench_mouth.wgf.json"))
    fight(streams())
    fight(spawn_enemy("nautilus", 860, 300))
    fight(pincer())
    fight(shoals())

    play_sound("boss_warning")
    shake_screen(3, BOSS_WARNING)
    wait(BOSS_WARNING)
    game:wait_for_clear(assert(spawn_enemy("angler", 900, 300)))
end
