-- How the Trench and its enemies read the setting "difficulty".

---Picks the value for difficulty 1, 2 or 3. The default is 1.
---@generic T
---@param easy T
---@param normal T
---@param hard T
---@return T
return function(easy, normal, hard)
    local difficulty = game:get_setting("difficulty", 1)
    if difficulty >= 3 then
        return hard
    elseif difficulty >= 2 then
        return normal
    end
    return easy
end
