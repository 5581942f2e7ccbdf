-- Runs on a client, and shows the shield's replicated `_sv`.

local SOUNDS = { up = "shield_up", down = "shield_down" }

---@class ShieldRenderer
local ShieldRenderer = class()

---@param render_entity RenderEntity
---@param datastore Datastore
function ShieldRenderer:initialize(render_entity, datastore)
    self._entity, self._datastore = render_entity:get_entity(), datastore
    self._trace = datastore:trace("shield renderer")
        :on_changed(function() self:_update() end)
        :push_object_state()
end

function ShieldRenderer:destroy()
    self._trace:destroy()
end

function ShieldRenderer:_update()
    local data = self._datastore:get_data()
    local look = data.charge > 0 and "up" or "down"
    if look == self._look then
        return
    end
    -- The first look is no change: this client may have joined long after it.
    if self._look then
        play_sound(SOUNDS[look])
    end
    self._look = look
    set_sprite(self._entity, data.sprites[look])
end

return ShieldRenderer
