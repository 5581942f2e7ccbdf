-- Makes one random change. All that is private has "secret" in its name or value.
local random = math.random
local KEYS = { "a", "b", "c", "d" }

local function any_value(entity)
    local choice = random(9)
    if choice <= 2 then return radiant.create_controller("m:box") end
    if choice == 3 then return { random(9), { a = random(9) } } end
    return ({ {}, random(1000), random(64) / 8, "text" .. random(9), random(2) == 1, entity })[choice - 3]
end

local function edit(entity, owner)
    local place = owner._sv
    local key = KEYS[random(#KEYS)]
    while type(place[key]) == "table" and not place[key].get_id and random(4) > 1 do
        if place[key].__saved_variables then return edit(entity, place[key]) end
        place, key = place[key], KEYS[random(#KEYS)]
    end
    local choice = random(8)
    if choice == 1 then
        owner._sv._secret = "secret" .. random(9)
    elseif choice == 2 then
        owner._sv._secret_box = radiant.create_controller("m:box")
        owner._sv._secret_box._sv.inside = "secret"
        owner._sv._secret_box.__saved_variables:mark_changed()
    elseif choice == 3 then
        place[key], owner._sv._secret_swap = owner._sv._secret_swap, place[key]
    elseif choice == 4 then
        place[key] = nil
    else
        place[key] = any_value(entity)
    end
    owner.__saved_variables:mark_changed()
end

function churn(entity)
    local choice = random(24)
    if choice == 1 then
        entity:remove_component("m:bag")
    elseif choice == 2 then
        entity.vx, entity.y = random(-50, 50), random(600)
    elseif choice == 3 then
        set_sprite(entity, "sprite" .. random(9))
    elseif choice == 4 then
        set_pattern(entity, "Circular", { radius = random(10, 50) })
    elseif choice == 5 then
        clear_pattern(entity)
    elseif choice == 6 then
        set_health(spawn_enemy(random(2) == 1 and "chaser" or "drifter", random(800), 0), 7)
    else
        edit(entity, entity:add_component("m:bag"))
    end
end

function update(entity)
    if random(4) == 1 then churn(entity) end
end
