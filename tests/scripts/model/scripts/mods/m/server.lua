local mod = {}

radiant.events.listen(mod, "radiant:init", function()
    radiant.service_creator.create_services(mod, "m", { { census = "census" } })
end)

return mod
