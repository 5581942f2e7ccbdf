-- The grammar of generated programs. The fuzzer reads this file as text, and never runs it.
--
-- A rule lists alternatives, either on one line or each from a line of its own to a comma at the same indent. A comment
-- such as "x3" after the comma is a weight. The first alternative must not lead back to its own rule. Wherever a rule's
-- name appears, one alternative replaces it. `BLOCK()` becomes a few statements, and `API_CALL` a call of any function
-- in the host's definitions. `try`, `keep`, `pick` and `seldom` come from pool.lua.
--
-- No rule may make what the sandbox does not promise to repeat or to stop: a list with holes, a key that is a plain
-- table or a function, or a `__call` that is not a function.

-- Plain values

AGE = { 0, 0, 0, 1, 1, 2, 3, 5 }
INTEGER = { 1, 0, 2, 3, 1, 2, 5, 12, -1, 100, 1, 2, 4, 7, math.maxinteger, math.mininteger }
SECONDS = { 0.1, 0, 0.05, 0.1, 0.25, 1, 0.01, 0.2, -1, 1e-9, 1e30 }
NAME = { "a", "b", "a", "b", "radiant:entity:hit", "radiant:entity:pre_destroy", "radiant:entity:post_create" }
STATE = { "a", "b" }
FIELD = { "x", "n", "vx", "health", "n", "rotation", "damage_scale" }
METHOD = { "run", "run", "destroy", "get_id", "a" }
KIND = { "a", "b", "b", "unknown", "ship", "fish" }
COMPONENT_NAME = { "m:one", "m:two" }
CONTROLLER_NAME = { "m:first", "m:second", "radiant:state_machine" }
MODULE = { "library", "library", "m.one", "mods.m.server", "a", "missing", "../a" }
PATTERN = { "Straight", "Wave", "Circular", "FollowPlayer", "Waypoints" }
EASING = { "linear", "out_back", "in_out_elastic" }
TYPE_NAME = { "any", "number", "table", "Entity", "Point2", "string" }
METAMETHOD = { "__index", "__newindex", "__gc", "__mode", "__close", "__tostring", "__pairs", "__len", "__eq", "__lt" }
FORMAT = { "%s", "%q", "%d", "%5.2f", "%p", "%a", "%s %s", "%" }
LUA_PATTERN = { ".", "%a+", "(a*)*b", "()", "%b()", "%f[%w]", ".-.-.-x", "[" }

NUMBER = {
    1,
    INTEGER, -- x6
    0.5, -- x4
    math.random(200), -- x6
    (pick("type number", AGE) or 2), -- x2
    ({ 0 / 0, 1 / 0, -1e39, -0.0 })[math.random(4)],
}

STRING = {
    "a",
    NAME, -- x6
    (pick("type string", AGE) or ""), -- x2
    "\0\255\27",
    ("ab"):rep(200),
}

KEY = {
    "a",
    STATE, -- x3
    FIELD, -- x3
    "k" .. math.random(30), -- x4
    "__index", -- x2
    METAMETHOD, -- x2
    ({ "_sv", "_entity", "__saved_variables", "__init", "id", "update", "run", "_hidden" })[math.random(8)], -- x2
    ({ 0, -1, 1.5, true, false })[math.random(5)],
    (entity or "b"),
}

VALUE = {
    1,
    nil, -- x2
    false,
    NUMBER, -- x2
    STRING, -- x2
    TABLE, -- x3
    FUNCTION,
    OBJECT, -- x2
    pick("any", AGE), -- x4
}

LIST = {
    { 3, 1, 2 },
    {},
    { VALUE or 0, VALUE or 0 },
    { TYPE_NAME, TYPE_NAME },
}

DATA = {
    { n = 1 }, -- x2
    NUMBER,
    LIST,
    { a = DATA, [KEY] = VALUE },
    TABLE,
}

STATES = {
    { "a", "b" },
    { a = true },
}

PATTERN_PARAMS = {
    { speed = 50 },
    { speed = NUMBER, radius = NUMBER, waypoints = { { 1, 2 }, POINT } },
}

PHASE_OPTIONS = {
    {},
    { timeout = 0.3 },
    { until_health = 0.5, on_exit = FUNCTION },
    { timeout = 0.1, on_exit = FUNCTION },
    { health = 30, cancel_bullets = true, data = { n = 1 } },
    { health = 1, timeout = 0.3, data = { 1, 2 }, on_exit = FUNCTION },
}

OPTIONS = {
    {},
    { x = NUMBER, params = DATA },
    { states = STATES },
    { [NAME] = FUNCTION },
    PHASE_OPTIONS,
}

ANSWER = {
    1,
    VALUE,
    response:resolve(DATA),
    response:reject(DATA),
}

-- Bullets

BULLET_NUMBER = { 1, 0, 3, 90, 400, -70, NUMBER, "$rand * 200", "$1 - $i", "$age * $speed", "1 / $i", "1e300 * $rank" }
DIRECTION = { "aim", "angle", "rotate", "next" }
RATE = { "speed", "accel", "turn", "keep", "gravity", DIRECTION }
EDGE = { "remove", "keep", "bounce", "wrap" }

BULLET_DEFINITION = {
    { radius = 3 },
    { radius = 40, edge = EDGE, tag = STATE, BULLET_STEP, BULLET_STEP }, -- x3
    { BULLET_STEP, BULLET_STEP, BULLET_STEP }, -- x2
    { trail = 0.2, edge = EDGE, life = SECONDS, BULLET_STEP },
    { length = 500, delay = SECONDS, immune = true, BULLET_STEP },
    { team = "player", radius = 5, damage = NUMBER, pierce = 1, data = DATA, BULLET_STEP },
}

BULLET_KIND = {
    (pick("BulletKind", AGE) or game.bullets.kind { radius = 3 }),
    keep("BulletKind", game.bullets.kind(BULLET_DEFINITION)), -- x3
}

BULLET_STEP = {
    { wait = 0.1 }, -- x3
    { [RATE] = BULLET_NUMBER }, -- x2
    { [RATE] = BULLET_NUMBER, over = SECONDS, easing = EASING }, -- x2
    { aim = 0, limit = BULLET_NUMBER },
    { fire = BULLET_KIND, count = 3, [DIRECTION] = BULLET_NUMBER, link = seldom() }, -- x3
    { times = BULLET_NUMBER, BULLET_STEP, BULLET_STEP }, -- x2
    { times = "forever", BULLET_STEP, wait = 0.05 },
    { kind = BULLET_KIND },
    { signal = NAME },
    { link = false },
    { vanish = true },
}

BULLET_STEPS = {
    { { speed = 0 } },
    { BULLET_STEP, BULLET_STEP }, -- x3
}

SHOT = {
    { from = Vec2(90, 290) },
    { count = 5, speed = BULLET_NUMBER, link = seldom() }, -- x3
    { from = ENTITYHANDLE, [DIRECTION] = BULLET_NUMBER, layers = 2, offset = BULLET_NUMBER, args = { NUMBER } }, -- x2
    { count = BULLET_NUMBER, arc = BULLET_NUMBER },
}

SELECTOR = {
    {},
    { owner = ENTITYHANDLE, force = true },
    { tag = STATE },
    { kind = BULLET_KIND },
    { near = POINT, radius = NUMBER },
}

-- Functions and tables

FUNCTION = {
    function(...) return ... end,
    function() BLOCK() end, -- x4
    function() BLOCK() return VALUE end, -- x3
    function() BLOCK() try(WAIT) BLOCK() end, -- x2
    function() error(VALUE) end,
    function() return radiant.events.UNLISTEN end,
    (pick("type function", AGE) or print), -- x2
}

CALLABLE = {
    FUNCTION, -- x4
    radiant.bind(COMPONENT, METHOD),
    radiant.bind({ run = FUNCTION }, "run", VALUE),
    CLASS,
}

-- A finaliser runs outside the budget, so the host hangs if it ever runs this one.
FINALISER = {
    function() while true do end end,
}

METATABLE = {
    {},
    { __index = TABLE },
    { __index = FUNCTION, __newindex = FUNCTION },
    { __newindex = TABLE },
    { __call = FUNCTION },
    { [METAMETHOD] = FUNCTION }, -- x3
    { __gc = FINALISER },
    { __mode = "kv" },
    { __metatable = VALUE },
    TABLE, -- x2
}

TABLE = {
    {},
    { a = 1, b = 2, n = 3, k1 = 4 }, -- x2
    LIST,
    (pick("type table", AGE) or {}), -- x6
    setmetatable({}, METATABLE),
    HOST_TABLE, -- x6
}

HOST_TABLE = {
    _G,
    (entity or {}), -- x2
    CLASS, -- x3
    (CLASS)(),
    COMPONENT,
    (COMPONENT)._sv, -- x2
    ({ radiant, radiant.events, radiant.entities, radiant.validator, _radiant, string, math })[math.random(7)],
    (m or {}),
    (getmetatable(OBJECT) or {}),
}

-- What the host makes. A rule that is named after a class gives the object for calls of its methods.

OBJECT = {
    game,
    HOST_TABLE, -- x4
    ENTITYHANDLE,
    POINT,
    Vec2,
    TASK,
    THREAD,
    SUBSCRIPTION,
    DATASTORE,
    LOGGER,
    STATEMACHINE,
    radiant.bind({ run = print }, "run"),
    get_players()[1],
    "text",
}

SENDER = {
    (entity or radiant), -- x4
    radiant,
    TABLE,
    ENTITYHANDLE,
}

CLASS = {
    keep("class", class()), -- x2
    keep("class", class(CLASS)),
    (pick("class", AGE) or class()), -- x2
}

COMPONENT = {
    (self or pick("part", 0) or { _sv = {} }), -- x3
    (pick("part", AGE) or { _sv = {} }), -- x2
    (ENTITYHANDLE):add_component(COMPONENT_NAME),
    radiant.create_controller(CONTROLLER_NAME),
}

ENTITYHANDLE = {
    (entity or pick("EntityHandle", 0)), -- x8
    (pick("EntityHandle", AGE) or entity), -- x3
    (get_entity(math.random(4)) or entity), -- x2
    keep("EntityHandle", spawn_enemy(KIND, 1, 2)),
    keep("EntityHandle", radiant.entities.create_entity()),
}

POINT = {
    Vec2(1, 2),
    Vec2(NUMBER, NUMBER),
    (pick("Vec2", AGE) or Vec2.zero),
}

TASK = {
    (pick("Task", AGE) or fork(wait, 1)), -- x2
    keep("Task", fork(FUNCTION)),
}

THREAD = {
    (coroutine.running()), -- x2
    (pick("type thread", AGE) or coroutine.running()), -- x4
    keep("type thread", coroutine.create(function() BLOCK() coroutine.yield(VALUE) BLOCK() end)), -- x2
}

SUBSCRIPTION = {
    (pick("Subscription", AGE) or radiant.set_timer("a", 1, print)),
}

DATASTORE = {
    (pick("Datastore", AGE) or (COMPONENT).__saved_variables),
}

TRACE = {
    (pick("Trace", AGE) or (DATASTORE):trace()),
}

LOGGER = {
    (pick("Logger", AGE) or radiant.log.create_logger("a")),
}

STATEMACHINE = {
    (pick("machine", 0) or keep("machine", radiant.create_controller("radiant:state_machine"):add_states(STATES))),
}

RESPONSE = {
    pick("Response", AGE),
}

RENDERENTITY = {
    pick("RenderEntity", AGE),
}

GAME = { game }

-- Statements. Each is a function for `try`, which prints and stores its results.

STATEMENT = {
    function() return VALUE end, -- x2
    function() return API_CALL end, -- x24
    TASK_STATEMENT, -- x8
    COROUTINE_STATEMENT, -- x8
    EVENT_STATEMENT, -- x8
    WORLD_STATEMENT, -- x5
    function() game.bullets.fire(BULLET_KIND, SHOT) end, -- x5
    ERROR_STATEMENT, -- x4
    LIBRARY_STATEMENT, -- x5
    WALK, -- x4
    function() local it = TABLE try(EDIT, it) return it end, -- x6
    function() local it = OBJECT for _ = 1, 2 do try(EDIT, it) try(EDIT, it) try(EDIT, it) end end, -- x4
    function() local it = CLASS for _ = 1, 2 do try(EDIT, it) try(EDIT, it) try(EDIT, it) end end, -- x2
    function() if seldom() then return (EXCESS)() end end, -- x2
}

WAIT = {
    function() wait(SECONDS) end, -- x3
    function() wait_ticks(INTEGER) end,
    function() return wait_until(FUNCTION) end,
    function() return wait_for_message(NAME) end,
    function() (TASK):join() end,
    function() return move_to(ENTITYHANDLE, NUMBER, NUMBER, SECONDS, EASING) end,
    function() tween(SENDER, FIELD, NUMBER, SECONDS) end,
    function() return coroutine.yield(VALUE) end,
}

TASK_STATEMENT = {
    function() return keep("Task", fork(function() try(WAIT) BLOCK() end)) end, -- x4
    function() return keep("Task", fork(function() BLOCK() try(WAIT) BLOCK() try(WAIT) end)) end, -- x2
    function() fork(function() while true do wait(0.1) BLOCK() end end) end,
    function() fork(function() local _ <close> = CLOSABLE try(WAIT) BLOCK() end) end,
    function() (TASK):cancel() BLOCK() end, -- x2
    function() go_to_phase(STATE) end,
    WAIT,
}

COROUTINE_STATEMENT = {
    function() return coroutine.running() end,
    function() local it = THREAD return (ON_THREAD)(it) end, -- x4
    function() local it = THREAD return coroutine.wrap(function() try(ON_THREAD, it) BLOCK() end)() end, -- x3
    function() local it = THREAD fork(function() try(WAIT) try(ON_THREAD, it) end) end,
    function() return keep("type function", coroutine.wrap(FUNCTION))(VALUE) end,
    function()
        local it = coroutine.create(function() local _ <close> = CLOSABLE BLOCK() coroutine.yield() BLOCK() end)
        return it, coroutine.resume(it)
    end,
}

ON_THREAD = {
    function(it) return coroutine.status(it) end,
    function(it) return coroutine.close(it) end, -- x2
    function(it) return coroutine.resume(it, VALUE) end, -- x2
    function(it) return coroutine.isyieldable(it) end,
}

EVENT_STATEMENT = {
    function() return keep("Subscription", radiant.events.listen(SENDER, NAME, CALLABLE)) end, -- x3
    function() radiant.events.trigger(SENDER, NAME, VALUE) end, -- x2
    function() radiant.events.trigger_async(SENDER, NAME, VALUE) end,
    function() return keep("Subscription", radiant.set_interval("a", SECONDS, CALLABLE)) end,
    function() return keep("Subscription", (ENTITYHANDLE):watch(FIELD, FUNCTION)) end,
    function() return send(ENTITYHANDLE, NAME, DATA) end,
    function() return (ENTITYHANDLE):add_component(COMPONENT_NAME) end,
    function() (ENTITYHANDLE):remove_component(COMPONENT_NAME) end,
    function() local it = COMPONENT it._sv[KEY] = VALUE it.__saved_variables:mark_changed() end, -- x2
    function() local it = COMPONENT return it[METHOD](it) end,
    function() (STATEMACHINE):on_state_enter(STATE, FUNCTION):set_start_state(STATE):start():go_into(STATE) end,
    function() return require(MODULE) end,
}

CLOSABLE = {
    setmetatable({}, { __close = FUNCTION }),
}

ERROR_STATEMENT = {
    function() return pcall(CALLABLE, VALUE) end,
    function() return xpcall(FUNCTION, FUNCTION, VALUE) end,
    function() return xpcall(error, FUNCTION, VALUE, INTEGER) end,
    function() local _ <close> = CLOSABLE BLOCK() end,
    function() local _ <close> = CLOSABLE error(VALUE) end,
}

LIBRARY_STATEMENT = {
    function() return tostring(VALUE), tonumber(STRING) end,
    function() return string.format(FORMAT, VALUE, VALUE) end,
    function() return string.gsub(STRING, LUA_PATTERN, FUNCTION) end,
    function() return string.gsub(STRING, LUA_PATTERN, TABLE) end,
    function() return string.find(STRING, LUA_PATTERN, INTEGER) end,
    function() return string.gmatch(STRING, LUA_PATTERN) end,
    function() return string.rep(STRING, INTEGER), utf8.len(STRING) end,
    function() local it = LIST table.sort(it, FUNCTION) return it end,
    function() table.insert(TABLE, VALUE or 0) end,
    function() return table.remove(TABLE) end,
    function() return table.concat(LIST, STRING), table.unpack(TABLE, 1, 3) end,
    function() math.randomseed(INTEGER) return math.random(INTEGER) end,
    function() local a, b = VALUE, VALUE return a == b, a < b end,
    function() return POINT + POINT * NUMBER, -POINT end,
}

-- Walks over a table that changes on the way.
WALK = {
    function() return next(TABLE) end,
    function() local it = TABLE return next(it, (next(it))) end,
    function() local it = TABLE for key, value in pairs(it) do print(key) keep("any", value) end end,
    function() local it = TABLE for key in pairs(it) do print(key) try(EDIT, it) end end,
    function() local it = TABLE for key in pairs(it) do print(key) it[KEY] = 1 break end return next(it, KEY) end,
    function() local it = { a = 1, b = 2, n = 3 } for key in pairs(it) do print(key) it[key] = nil it[KEY] = 1 end end,
    function()
        local it = keep("type table", { a = 1, b = 2, n = 3 })
        fork(function() for key in next, it do print(key) it[key] = nil try(WAIT) end end)
    end,
    function() for index, value in ipairs(TABLE) do keep("any", value) if index > 3 then break end end end,
}

-- Things to do to one object.
EDIT = {
    function(it) return it[KEY] end,
    function(it) it[KEY] = VALUE end, -- x3
    function(it) rawset(it, KEY, VALUE) end,
    function(it) rawset(it, KEY, nil) end,
    function(it) rawset(it, ({ "__index", "__newindex" })[math.random(2)], nil) end,
    function(it) return rawget(it, KEY), getmetatable(it) end,
    function(it) return setmetatable(it, METATABLE) end, -- x2
    function(it) return setmetatable({}, it) end,
    function(it) return it(VALUE) end,
    function(it) return class(it), radiant.deep_copy(it) end,
    function(it) rawset(ITS_METATABLE, "__gc", FINALISER) end, -- x3
    function(it) rawset(ITS_METATABLE, "__mode", "kv") end,
    function(it) rawset(ITS_METATABLE, METAMETHOD, VALUE) end, -- x2
}

ITS_METATABLE = { it, getmetatable(it), getmetatable(it()) }

-- What only a limit stops.
EXCESS = {
    function() while true do end end, -- x2
    function() while true do pcall(FUNCTION) end end,
    function() while true do local _ = API_CALL end end, -- x3
    function() local function dive() return 1 + dive() end return dive() end,
    function() local function dive() return (NEST)(dive) end return dive() end, -- x2
    function() local text = "ab" while true do text = text .. text end end, -- x2
    function() local hoard = TABLE for index = 1, 1e9 do hoard["k" .. index] = ("x"):rep(20000) end end,
    function() for _ = 1, 200 do local _ = ("x"):rep(2000) end end,
    function() while true do fork(wait, 1) end end,
    function() while true do spawn_bullet_circle(0, 0, 50, 1, 0, DATA) end end,
}

NEST = {
    function(body) return pcall(body) end,
    function(body) return coroutine.wrap(body)() end,
    function(body) return fork(body) end,
    function(body) return tostring(setmetatable({}, { __tostring = body })) end,
    function(body) local it = {} radiant.events.listen(it, "a", body) radiant.events.trigger(it, "a") end,
}
