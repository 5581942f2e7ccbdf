-- Small enemies that line up in a column, then dive at the player one after another.
-- `params.formation_offset` is a member's place in the column, from 0. Spawn them in one group.
-- Distances are in pixels and times in seconds.

local COLUMN_X, COLUMN_TOP, COLUMN_GAP = 500, 100, 60
local IN_PLACE = 20 -- how near its place a member must be, on each axis
local APPROACH_SPEED = 150
local DIVE_GAP = 0.5 -- each member waits this much longer than the one above
local DIVE_SPEED = 400

-- Everyone in the group sees this one list. A member's `slot` is its index here.
local members = {}

---@param member table
---@param x number
---@param y number
---@param speed number
local function fly_toward(member, x, y, speed)
    local dx, dy = normalize(x - member.x, y - member.y)
    member.vx, member.vy = dx * speed, dy * speed
end

---Moves the last member into the gap, so that leaving costs the same in a swarm of any size.
---@param member table
local function leave(member)
    -- Members from a save that has no slots get theirs now.
    if not member.slot then
        for slot, other in ipairs(members) do
            other.slot = slot
        end
    end
    if members[member.slot] == member then
        local last = members[#members]
        members[member.slot], last.slot = last, member.slot
        members[#members] = nil
    end
end

local states = {}

---@param member table
function states.approach(member)
    local y = COLUMN_TOP + member.place * COLUMN_GAP
    fly_toward(member, COLUMN_X, y, APPROACH_SPEED)
    if math.max(math.abs(member.x - COLUMN_X), math.abs(member.y - y)) < IN_PLACE then
        member.state = "wait"
    end
end

---@param member table
---@param dt number
function states.wait(member, dt)
    member.vx, member.vy = 0, 0
    member.countdown = member.countdown - dt
    if member.countdown <= 0 then
        member.state = "attack"
        play_sound("kamikaze_scream")
    end
end

---@param member table
function states.attack(member)
    local x, y = get_player_pos()
    fly_toward(member, x, y, DIVE_SPEED)
end

---@param member table
---@param params { formation_offset?: integer }
function on_spawn(member, params)
    member.place = params.formation_offset or 0
    member.countdown = member.place * DIVE_GAP
    member.state = "approach"
    member.slot = #members + 1
    members[member.slot] = member
end

---@param member table
---@param dt number
function update(member, dt)
    states[member.state](member, dt)
end

---@param member table
function on_death(member)
    spawn_explosion(member.x, member.y, "small")
    leave(member)
end

on_despawn = leave

---How many members are left. The game can ask any of them, with `ScriptHost::call`.
---@return integer
function swarm_size()
    return #members
end
