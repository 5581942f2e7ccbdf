-- Keeps bullets of every sort in the middle of their programs. All its own state is in `entity`.

local bullets = game.bullets

local spark = bullets.kind { sprite = "dot", life = 0.7, { speed = "40 + 80 * $rand", over = 0.4,
    easing = "out_sine" } }
local kinds = {
    bullets.kind { sprite = "comet", edge = "bounce", bounces = 2, pierce = 1, life = 3,
        { times = 4, { times = 3, fire = spark, next = "50 * $1", wait = 0.07 }, { rotate = 30, over = 0.3 } },
        { signal = "spent", gravity = { 10, 90 } },
    },
    bullets.kind { trail = 0.3, edge = "wrap", life = 2, { turn = 100, keep = 0.8, wait = 0.3 },
        { aim = 0, limit = 90 } },
    bullets.kind { life = 1.5, { turn = 80, accel = 20 },
        { fire = { length = 700, delay = 0.4 }, count = 2, link = true },
        { fire = { radius = 5, { wait = 0.6 }, { link = false, kind = spark } }, offset = 30, link = true },
    },
    bullets.load("bloom", { facing = 180, life = 1.5, tag = "bloom" }),
}

function on_spawn(entity)
    entity.ticks, entity.spent, entity.vy = 0, 0, 10
    bullets.fire(kinds[4], { link = true })
end

function update(entity)
    entity.ticks, entity.rotation = entity.ticks + 1, entity.rotation + 1
    if entity.ticks % 13 == 0 then
        local which = entity.ticks % 3 + 1
        bullets.fire(kinds[which], { count = 3, next = 20, speed = 400, link = which == 3, args = { which } })
    elseif entity.ticks % 47 == 0 then
        bullets.run({ kind = spark }, { { speed = 0, wait = 0.2 }, { aim = "$rand * 9", speed = 200, over = 0.2 } })
    elseif entity.ticks % 71 == 0 then
        bullets.cancel { near = entity, radius = 40 }
    end
end

function on_message(entity)
    entity.spent = entity.spent + 1
end
