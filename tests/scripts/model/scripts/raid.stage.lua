-- Takes each sort of step, and fails at the highest difficulty.

local REACH = 1000

local function wave(kind)
    local enemy = spawn_enemy(kind, math.random(REACH), 100)
    game:despawn_outside(enemy)
    print(game:wait_for_clear(enemy, 0.3))
end

function stage()
    local rain = fork(function()
        while true do
            wait(0.4)
            spawn_bullet(math.random(REACH), 0, 0, 50)
        end
    end)
    for _ = 1, 2 do
        wave("carrier")
        game:wait_for_clear(game:spawn_formation("fish", 500, 200, { type = "circle", count = 3, delay = 0.1 }), 0.5)
        assert(game:get_setting("difficulty") ~= 2, "on purpose")
    end
    rain:cancel()
    fork(wave, "drone"):join()
    game:wait_for_clear(game:start_frame("scripts/levels/wave.wgf.json"), 1)
end
