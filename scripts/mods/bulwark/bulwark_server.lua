-- The table that this returns becomes the global `bulwark`.

---@class Bulwark
---@field director Director
local mod = {}

radiant.events.listen(mod, "radiant:init", function()
    radiant.service_creator.create_services(mod, "bulwark", { { director = "services.director" } })
end)

return mod
