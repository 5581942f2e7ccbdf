-- What the host adds to Lua 5.4. A script that uses a game's own functions names them in a comment:
-- "luacheck: read globals dig".
stds.script_host = {
    read_globals = {
        "game", "Vec2",
        "get_frame_time", "get_nearest_player", "get_player_count", "get_player_pos", "get_players",
        "is_player_alive", "normalize",
        "spawn_bullet", "spawn_bullet_circle", "spawn_bullet_spread",
        "despawn", "get_entity", "send", "set_health", "spawn_enemy",
        "add_score", "flash_sprite", "hide_boss_health_bar", "play_sound", "set_animation",
        "set_boss_health_bar", "set_sprite", "shake_screen", "spawn_explosion", "spawn_powerup",
        "fork", "wait", "wait_for_message", "wait_ticks", "wait_until", "go_to_phase", "phase",
        "clear_pattern", "ease", "move_to", "set_pattern", "tween",
        "class", "radiant", "_radiant", "unpack",
    },
}
std = "lua54+script_host"

-- A script defines its callbacks as globals, and only the host calls them.
allow_defined_top = true
ignore = { "131" }
unused_args = false
max_line_length = 120

-- Tests may look for what the sandbox leaves out, but the scripts that we ship must not.
local sandboxed = { not_globals = { "debug", "dofile", "io", "loadfile", "os", "package" } }
files["scripts"] = sandboxed
files["examples"] = sandboxed

-- These cases loop and recurse for ever on purpose, and are parts of a function's body.
files["tests/scripts/hostile"] = { ignore = { "511", "542", "241" } }

-- Saves must keep a global that a callback sets, and the fixture's mod is the global `relic`.
files["tests/it/saves"] = { globals = { "GRAPH" } }
files["tests/fixtures"] = { globals = { "MOOD", "relic" } }

-- What `script-host test` adds. A test mocks the API by assigning to it, and calls what it loads.
local lua_test = {
    read_globals = { "assert_eq", "assert_near", "dofile", "new_world", "test", "on_death", "on_hit" },
    ignore = { "121" },
    allow_defined = true,
}
files["scripts/tests"] = lua_test
files["src/cli/init/template/scripts/tests"] = lua_test
files["src/cli/init/template/scripts/enemies"] = { read_globals = { "drop_loot", "get_player_level" } }
files["src/cli/test/lua"] = { read_globals = { "__ask", "__compile" }, globals = { "__globals" } }
files["src/cli/test/api.d.lua"] = { ignore = { "241" } }

-- The fuzzer's templates use names that it fills in or declares, and variables that only the filled-in code reads.
files["tests/scripts/programs"] = { ignore = { "113", "211", "512" } }

-- The model test's mod is the global `m`, and its scripts spend their budget in empty loops.
files["tests/scripts/model"] = { read_globals = { "m" }, ignore = { "542" } }
