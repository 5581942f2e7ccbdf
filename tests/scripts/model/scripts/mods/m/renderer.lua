local Renderer = class()

function Renderer:initialize(render_entity, datastore)
    self._entity = render_entity:get_entity()
    datastore:trace():on_changed(function() flash_sprite(self._entity, 0.1) end):push_object_state()
end

function Renderer:destroy()
    set_sprite(self._entity, "bare")
end

return Renderer
