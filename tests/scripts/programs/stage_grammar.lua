-- More rules in the format of grammar.lua: stages, frames, parts, settings and the bounds.

LEVEL = { "level.json", "level.json", "level.json", "missing.json", "a.lua" }
SETTING = { "a", "b" }
SHAPE = { "line", "column", "V-shape", "diamond", "circle" }

FORMATION = {
    { type = "line", count = 2 },
    { type = SHAPE, count = 2, delay = SECONDS }, -- x2
    { type = SHAPE, count = INTEGER, spacing = NUMBER, facing = NUMBER },
}

JOINT = {
    {},
    { x = NUMBER, y = 5, rotate = true, damage_share = 0.5 }, -- x2
    { angle = NUMBER, turn = seldom(), damage_share = NUMBER },
}

SEARCH = {
    {},
    { kind = KIND },
    { near = POINT, radius = NUMBER },
    { kind = KIND, near = ENTITYHANDLE, radius = 500 },
}

FRAME = {
    (pick("Frame", AGE) or {}), -- x2
    keep("Frame", game:start_frame(LEVEL)),
    keep("Frame", game:spawn_formation(KIND, 1, 2, FORMATION)),
}

ENEMIES = {
    FRAME, -- x2
    ENTITYHANDLE, -- x2
    { FRAME, ENTITYHANDLE },
}

ANYONE = {
    (game:find_entities()[math.random(3)] or entity), -- x2
    ENTITYHANDLE,
}

WORLD_STATEMENT = {
    function() return game:get_setting(SETTING), game:get_bounds() end,
    function() game:attach(ANYONE, ANYONE, JOINT) end, -- x4
    function() return game:detach(ANYONE) end,
    function() game:follow_bounds(ANYONE) end,
    function() game:despawn_outside(ANYONE) end,
    function() return keep("EntityHandle", game:get_parts(ANYONE)[1]) end,
    function() fork(function() print(game:wait_for_clear(ENEMIES, SECONDS)) BLOCK() end) end,
}

-- One line of a stage. It is written as a call, whose brackets are dropped.
STAGE_LINE = {
    wait(0.1), -- x4
    wait_ticks(2),
    print(math.random(99)), -- x2
    wave(), -- x2
    keep("EntityHandle", spawn_enemy(KIND, 1, 2)), -- x2
    try(function() return game:wait_for_clear(ENEMIES, 0.2) end), -- x3
    try(function() for _ = 1, 3 do STAGE_LINE() STAGE_LINE() end end), -- x2
    keep("Task", fork(function() while true do wait(0.1) STAGE_LINE() end end)),
    keep("Task", fork(function() STAGE_LINE() STAGE_LINE() end)),
    try(WAIT),
    try(WORLD_STATEMENT), -- x2
    try(STATEMENT), -- x6
    assert(not seldom() or game:get_setting("a")),
}
