-- Takes each sort of step, and fails at the highest difficulty.

local REACH = 1000

local function wave(kind)
    local enemy = spawn_enemy(kind, math.random(REACH), 100)
    game:despawn_outside(enemy)
    print(game:wait_for_clear(enemy, 0.1))
end

function stage()
    local rain = fork(function()
        while true do
            wait(0.2)
            spawn_bullet(math.random(REACH), 0, 0, 1, 50)
        end
    end)
    for round = 1, math.random(0, 2) do
        wave(round == 1 and "carrier" or "fish")
        game:wait_for_clear(game:spawn_formation("fish", 500, 200, { type = "circle", count = 3, delay = 0.1 }), 0.2)
        assert(game:get_setting("difficulty") ~= 2, "on purpose")
    end
    rain:cancel()
    if math.random(2) == 1 then
        fork(wave, "drone"):join()
    end
    game:wait_for_clear(game:start_frame("scripts/levels/wave.wgf.json"), 0.1)
end
