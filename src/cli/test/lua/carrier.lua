-- The script of the entity that a test runs as.

---@param carrier table
function on_spawn(carrier)
    require("stand_in")(carrier)
    require("harness")()
end
