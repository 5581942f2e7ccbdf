-- Things that an entity can do, well or badly. All that they leave behind is in a place that a save holds.
-- Each deed takes the entity and the id of another, which may be gone.

local POWER = 1000
local KINDS = { "drone", "sleeper", "fish", "m:knight", "the_games_own", "carrier" }
local COMPONENTS = { "m:armour", "m:brittle", "m:nest" }

local deeds = {}
local done = 0
-- A table that nothing holds but as a key.
local tallies = { [{ count = 0 }] = true }

local function any(list)
    return list[math.random(#list)]
end

local function find(entity, id)
    return radiant.entities.get_entity(id) or entity
end

function deeds.shoot(entity)
    spawn_bullet_spread(entity.x, entity.y, math.random(4), POWER, nil, nil, { done = done })
end

local SPARK = game.bullets.kind { radius = 3, life = 2, { speed = "90 * $rand", over = 0.5 } }
local BULLETS = {
    SPARK,
    game.bullets.kind { trail = 0.2, edge = "bounce", { aim = 0, limit = 90 }, { wait = 0.3 }, { signal = "steer" } },
    game.bullets.kind { length = 900, delay = 0.1, life = 3, { turn = 70 } },
    game.bullets.kind { { times = 20, fire = SPARK, count = 3, next = 11, link = true, wait = 0.1 } },
    game.bullets.kind { team = "player", radius = 90, damage = 25, pierce = 2, life = 1 },
    game.bullets.kind { { wait = 0.2 }, { times = "forever", fire = SPARK, wait = "0.1 * $i" } },
}

function deeds.fire(entity, id)
    local shot = { from = find(entity, id), count = math.random(6), next = 10, link = math.random(3) == 1 }
    game.bullets.fire(any(BULLETS), shot)
end

function deeds.command(entity, id)
    local selector = any({ { owner = id }, { kind = SPARK }, { near = entity, radius = 200 } })
    if math.random(2) == 1 then
        game.bullets.run(selector, { { speed = 0, wait = 0.1 }, { aim = 0, speed = POWER, over = 0.3 } })
    else
        add_score(game.bullets.cancel(selector))
    end
end

function deeds.steer(entity)
    entity.vx, entity.vy, entity.rotation = math.random(-90, 90), math.random() * 50, math.random(360)
end

function deeds.push(entity, id)
    local other = find(entity, id)
    if type(other) == "table" then
        other.vx, other.y = math.random(60), other.y + 1
        other.pushed_at = other.vx
    end
end

function deeds.follow_pattern(entity)
    if math.random(3) == 1 then
        clear_pattern(entity)
    else
        set_pattern(entity, any({ "Circular", "FollowPlayer", "Straight" }), { speed = 40 })
    end
end

function deeds.dress(entity, id)
    any({ set_sprite, set_animation })(find(entity, id), any({ "red", "blue" }))
    any({ set_boss_health_bar, hide_boss_health_bar })(entity)
end

function deeds.remember(entity, id)
    local tally = next(tallies)
    tally.count = tally.count + 1
    entity.memory = { friend = get_entity(id), at = Vec2(entity.x, entity.y), self = entity }
    entity.damage_scale = any({ 0, 0.5, 2 })
    add_score(tally.count)
end

function deeds.hurt(entity, id)
    set_health(find(entity, id), any({ 0, 5, 60 }))
end

function deeds.remove(entity, id)
    any({ despawn, radiant.entities.destroy_entity })(find(entity, id))
end

function deeds.spawn(entity)
    entity.child = spawn_enemy(any(KINDS), entity.x, entity.y, { born = done })
end

function deeds.create(entity)
    entity.child = radiant.entities.create_entity(any({ "m:knight", "drone" }), { x = entity.x })
end

function deeds.attach(entity, id)
    local pair, first = { entity, math.random(3) == 1 and entity.child or find(entity, id) }, math.random(2)
    local joint = { x = math.random(50), rotate = math.random(2) == 1, damage_share = any({ 0, 0.5 }) }
    pcall(game.attach, game, pair[first], pair[3 - first], joint)
end

function deeds.detach(entity, id)
    game:detach(game:get_parts(entity)[1] or find(entity, id))
end

function deeds.scroll(entity, id)
    any({ game.follow_bounds, game.despawn_outside })(game, find(entity, id), game:get_setting("difficulty") ~= 0)
end

function deeds.tell(entity, id)
    send(id, any({ "shoot", "hurt", "spawn", "equip" }), entity.id)
end

function deeds.ping(entity, id)
    any({ radiant.events.trigger, radiant.events.trigger_async })(find(entity, id), "m:ping", math.random(9))
end

function deeds.set_timer(entity, id)
    local callback = radiant.bind(deeds, "later", entity, any({ "shoot", "steer", "fail", "equip" }), id)
    any({ radiant.set_timer, radiant.set_interval })("later", any({ 0.05, 0.4 }), callback)
end

function deeds.equip(entity, id)
    local other = find(entity, id)
    if type(other) == "table" and m then
        other:add_component(any(COMPONENTS))
    end
end

function deeds.unequip(entity)
    if m then
        entity:remove_component(any(COMPONENTS))
    end
end

function deeds.observe(entity)
    if m then
        any({ radiant.entities.add_observer, radiant.entities.remove_observer })(entity, "m:cell")
    end
end

function deeds.fail(entity)
    if math.random(2) == 1 then
        entity.vy = 0 / 0
    else
        error("on purpose")
    end
end

-- Repeats other deeds until a limit stops it, at any point in one of them.
function deeds.overdo(entity, id)
    for _ = 1, math.random(3000) do
    end
    local first, second = table.unpack(any({
        { "equip", "unequip" }, { "create", "steer" }, { "spawn", "dress" }, { "observe", "observe" },
        { "set_timer", "steer" }, { "ping", "tell" }, { "push", "follow_pattern" }, { "fire", "command" },
        { "attach", "detach" }, { "create", "attach" },
    }))
    while true do
        pcall(deeds[first], entity, id)
        pcall(deeds[second], entity, id)
    end
end

local NAMES = radiant.keys(deeds)

function deeds:later(entity, name, id)
    self[name](entity, id)
end

---Does the deed of that name, or any.
local function act(entity, name, id)
    done = done + 1
    deeds[name or any(NAMES)](entity, id or math.max(1, entity.id + math.random(-2, 1)))
    return done
end

---A callback that does any deed, one time in `count`.
local function sometimes(count)
    return function(entity)
        if math.random(count) == 1 then
            act(entity)
        end
    end
end

return { act = act, sometimes = sometimes }
