---@meta
-- What `script-host test` adds for test files.

---Declares a test. Each runs in a fresh VM, after the file's top level.
---@param name string
---@param body fun()
function test(name, body) end

---Fails unless the values are equal. Tables are compared by content.
---@param actual any
---@param expected any
---@param message? string
function assert_eq(actual, expected, message) end

---Fails unless the numbers are within `tolerance`, by default 0.001.
---@param actual number
---@param expected number
---@param tolerance? number
---@param message? string
function assert_near(actual, expected, tolerance, message) end

---@class TestWorldOptions
---@field seed? integer
---@field dt? number
---@field rank? number
---@field native_bullets? boolean
---@field without_mods? string[]
---@field settings? table<string, any>
---@field bounds? number[] `x`, `y`, the width and the height.

---A real host with the project's functions and mods, and one player, by default at 100, 300.
---@param options? TestWorldOptions
---@return TestWorld
function new_world(options) end

---A live, read-only view of an enemy: the host's fields and its script's.
---@class TestEnemy
---@field id integer
---@field [string] any

---A line of the JSON trace.
---@class TestEvent
---@field tick integer
---@field event string
---@field id? integer
---@field [string] any

---@class TestPlayer
---@field x number
---@field y number
---@field vx? number
---@field vy? number
---@field alive? boolean
---@field hit_radius? number
---@field graze_radius? number

---A bullet, as it was when it was asked for.
---@class TestBullet
---@field bullet? integer Its own id. A plain bullet has none.
---@field id? integer Its owner's.
---@field x number
---@field y number
---@field angle number
---@field speed number
---@field sprite? string
---@field colour? string
---@field length? number A straight laser's.
---@field tag? string
---@field team "enemy"|"player"
---@field harmless boolean
---@field data? any

---@class TestWorld
local World = {}

---Spawns a kind or a script, by default at 700, 300.
---@param target string
---@param options? { x?: number, y?: number, health?: number, group?: string, phase?: string, params?: table }
---@return TestEnemy
function World:spawn(target, options) end

---Starts a level frame.
---@param path string
function World:start_level(path) end

---Starts a stage script. A world with no bounds gets 800 by 600.
---@param path string
---@param params? table
function World:start_stage(path, params) end

---Changes a setting. Nil removes it.
---@param name string
---@param value any
function World:set_setting(name, value) end

---Moves the bounds, as a scrolling camera does.
---@param bounds number[] `x`, `y`, the width and the height.
function World:set_bounds(bounds) end

---Replaces the players. Their ids count from 0.
---@param players TestPlayer[]
function World:set_players(players) end

---Plays `count` ticks, by default one.
---@param count? integer
function World:tick(count) end

---Plays for simulated seconds.
---@param seconds number
function World:run(seconds) end

---Ticks until the condition holds, and fails after `seconds`, by default 60.
---@param condition fun(): any
---@param seconds? number
function World:run_until(condition, seconds) end

---Hits an enemy, and gives the health that it lost.
---@param enemy TestEnemy|integer
---@param damage number
---@param source? integer The attacker's number, by default 0.
---@return number
function World:hit(enemy, damage, source) end

---The players as they are now. One that has a velocity moves.
---@return TestPlayer[]
function World:players() end

---How many bullets have hit a player so far.
---@return integer
function World:player_hits() end

---Answers one of the game's queries with `value` from now on, in place of its stand-in.
---@param name string
---@param value any
function World:answer(name, value) end

---Sends a message, which arrives in the next tick.
---@param enemy TestEnemy|integer
---@param name string
---@param data? any
function World:send(enemy, name, data) end

---Calls a global function of an enemy's script, with its entity first.
---@param enemy TestEnemy|integer
---@param name string
---@param ... any
---@return any
function World:call(enemy, name, ...) end

---Calls a function of a mod's manifest, as player 0. A rejection is a Lua error.
---@param name string
---@param ... any
---@return any
function World:call_function(name, ...) end

---Whether the enemy still exists.
---@param enemy TestEnemy|integer
---@return boolean
function World:is_alive(enemy) end

---The name of the phase that the enemy is in.
---@param enemy TestEnemy|integer
---@return string?
function World:phase(enemy) end

---A copy of the `_sv` of an enemy's component.
---@param enemy TestEnemy|integer
---@param name string
---@return table
function World:component(enemy, name) end

---A copy of the `_sv` of a service.
---@param name string
---@return table
function World:service(name) end

---The living enemies in spawn order: all, or those of one kind.
---@param kind? string
---@return TestEnemy[]
function World:enemies(kind) end

---The events so far, oldest first: all, or those with this name and these fields.
---@param name? string
---@param fields? table
---@return TestEvent[]
function World:events(name, fields) end

---The bullets in flight, native ones first: all, or those with these fields.
---@param fields? table
---@return TestBullet[]
function World:bullets(fields) end

---Fires a player's shot: by default toward +x at 900 pixels a second, for 1 damage, from source 0.
---@param shot { x: number, y: number, angle?: number, speed?: number, damage?: number, source?: integer }
function World:shoot(shot) end

---Removes all of the enemies' bullets that are not immune, and gives how many.
---@return integer
function World:bomb() end

---Runs `body`, which must cause a fault that contains `text`, and gives the first such fault.
---@param text string
---@param body fun()
---@return { kind: string, message: string, file?: string, line?: integer, id?: integer }
function World:expect_fault(text, body) end
