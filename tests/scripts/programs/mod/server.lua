local mod = {}

radiant.events.listen(mod, "radiant:init", function()
    radiant.service_creator.create_services(mod, "m", { { service = "service" } })
    BLOCK()
end)

return mod
