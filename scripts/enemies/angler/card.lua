-- What all of the Angler's spell cards have in common.

local TRAVEL_TIME = 1.2

local card = {}

---@class AnglerCard
---@field title string
---@field health number
---@field timeout number
---@field bonus integer The points for a capture: emptying its health before its time is up.
---@field is_last? boolean Whether she leaves when its time is up.

---The options of a card's phase.
---@param plan AnglerCard
---@return PhaseOptions
function card.options(plan)
    ---@param angler Entity
    ---@param reason PhaseEnd
    local function on_exit(angler, _, reason)
        if reason == "health" then
            play_sound("card_captured")
            add_score(plan.bonus)
        elseif reason == "timeout" and plan.is_last then
            despawn(angler)
        end
    end

    return {
        health = plan.health,
        timeout = plan.timeout,
        data = { title = plan.title, bonus = plan.bonus },
        cancel_bullets = true,
        on_exit = on_exit,
    }
end

---Announces a card, unless a reload or a load has restarted it, and moves her to its place.
---@param angler Entity
---@param place { x: number, y: number }
---@param restarted boolean
function card.open(angler, place, restarted)
    if not restarted then
        play_sound("spell_card")
    end
    move_to(angler, place.x, place.y, TRAVEL_TIME, "in_out_cubic")
end

return card
