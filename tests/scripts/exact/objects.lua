-- Tasks that keep every sort of value across waits, and change what the host has given them.
-- luacheck: ignore 121 122 142 143, globals LATE update, read globals toolbox dig
local cases = {}

function cases.host_functions(entity)
    local task, point = fork(wait, 9), Vec2(3, 4)
    local kept = { game.spawn_bullet, task.cancel, point.length, entity.get_id, next, math.floor, string.byte, dig }
    local bullets, find = game.bullets, radiant.entities.get_entity
    wait_ticks()
    kept[1](game, 0, 0, 1, 0, 5)
    kept[2](task)
    kept[8](2)
    print(kept[3](point), kept[4](entity), kept[5] == next, kept[6] == math.floor, kept[7]("a"), kept[8] == dig)
    print(task:is_done(), bullets == game.bullets, find(entity.id) == entity, Vec2.one)
end

function cases.libraries()
    local tables, floor = table, math.floor
    function string.shout(text) return text:upper() .. "!" end
    math.floor, math.pi, utf8.char = math.ceil, 3, nil
    setmetatable(math, { __index = function(_, key) return key end })
    _G._G = nil
    local shared = _G
    shared.table, shared.string, tables.own = nil, nil, 5
    wait_ticks()
    print(("hi"):shout(), math.floor(1.5), floor(1.5), math.pi, utf8.char, math.other, table, tables.own, string)
end

function cases.metatables(entity)
    local class = { __index = { greeting = "hello" }, __tostring = function() return "first" end }
    setmetatable(entity, class)
    class.__tostring, class.__len = function() return "second" end, function() return 7 end
    setmetatable(_G, { __index = function(_, name) return name .. "?" end })
    local guarded = setmetatable({}, { __metatable = "mine", __mode = "v" })
    guarded[1] = {}
    wait_ticks()
    print(entity.greeting, tostring(entity), #entity, getmetatable(entity) == class, LATE, getmetatable(guarded))
    print(#guarded, entity.health)
end

function cases.keys_by_age(entity)
    local made = { {}, function() end, coroutine.create(print), Vec2(), ("a"):gmatch("."), {}, fork(wait, 9) }
    local keyed = { [entity] = 0, [get_entity(entity.id)] = 0, [get_players()[1]] = 0, [math] = 0 }
    for place = #made, 1, -1 do keyed[made[place]] = place end
    for round = 1, 2 do
        wait_ticks()
        keyed[{}] = -round
        for _, place in pairs(keyed) do print(place) end
    end
end

function cases.classes()
    local Animal = class()
    function Animal:__init(name) self.name = name end
    function Animal:speak(word) print(self.name, word) end
    local cat = Animal("cat")
    local bound = radiant.bind(cat, "speak", "bound")
    local log = radiant.log.create_logger("zoo")
    wait_ticks()
    class(Animal)("lion"):speak("roar")
    bound()
    log:info("%s", radiant.validator ~= nil)
end

function cases.subscriptions(entity)
    local bell, rung = {}, 0
    local listener = radiant.events.listen(bell, "ring", function(by) rung = rung + by end)
    radiant.events.listen_once(bell, "ring", { note = function() print("once") end }, "note")
    radiant.set_interval("beat", 0.07, function() radiant.events.trigger_async(bell, "ring", 1) end)
    radiant.set_interval("broken", 0.05, function() error("fails once") end)
    entity:watch("mood", function(new, old) print(new, old) end)
    for round = 1, 6 do
        entity.mood = round // 2
        wait_ticks()
        if round == 4 then listener:destroy() end
    end
    print(rung)
end

function cases.controllers()
    local machine = radiant.create_controller("radiant:state_machine", "door", "shut")
    local store = machine.__saved_variables
    local mark = store.mark_changed
    store:trace("test"):on_changed(function() print("changed") end)
    wait_ticks()
    mark()
    wait_ticks(2)
    print(store:get_data() == machine._sv)
    machine:destroy()
    wait_ticks()
end

function cases.other_entities(entity)
    local child = radiant.entities.create_entity(nil, { x = 5 })
    radiant.events.listen(child, "radiant:entity:pre_destroy", function() print("going") end)
    wait_ticks()
    despawn(child)
    wait_ticks(2)
    print(child.x, child.health, child:is_valid())
    function update(_, dt) entity.x = entity.x + dt end
    wait_ticks(3)
    print(entity.x)
end

function cases.killed_coroutine(entity)
    local runaway = coroutine.create(function()
        while entity do entity.spins = 1 end
    end)
    radiant.set_timer("spin", 0, function() coroutine.resume(runaway) end)
    wait_ticks(3)
    print(coroutine.status(runaway), coroutine.close(runaway))
end

function cases.games_lua()
    if toolbox then
        toolbox.notes.last = function() return "mine" end
        local count = toolbox.count
        print(count())
        wait_ticks()
        print(count(), count == toolbox.count, toolbox.notes.last(), toolbox.double(4))
    end
end

function on_spawn(entity, params)
    entity.cases = radiant.keys(cases)
    fork(function()
        if params.case then cases[params.case](entity) end
        print("done")
    end)
end
