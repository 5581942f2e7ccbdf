local Renderer = class()

function Renderer:initialize(render_entity, datastore)
    local entity = keep("RenderEntity", render_entity):get_entity()
    keep("Datastore", datastore):trace():on_changed(function() BLOCK() end)
    keep("type table", datastore:get_data())
    try(function() return (RENDERENTITY):get_entity() end)
    BLOCK()
end

function Renderer:destroy() BLOCK() end

return Renderer
