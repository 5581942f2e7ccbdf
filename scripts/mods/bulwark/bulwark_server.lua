-- The table that this returns becomes the global `bulwark`. Naming it so here tells editors too.

---@class Bulwark
---@field director Director
bulwark = {}

radiant.events.listen(bulwark, "radiant:init", function()
    radiant.service_creator.create_services(bulwark, "bulwark", { { director = "services.director" } })
end)

return bulwark
