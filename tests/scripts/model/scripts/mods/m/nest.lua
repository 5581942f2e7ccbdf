-- A component that makes an entity, and takes it along when it goes.

local Nest = class()

function Nest:initialize()
    self._sv.eggs, self._sv._chick = 2, nil
end

function Nest:create()
    self._sv._chick = radiant.entities.create_entity("m:knight")
    self._sv._chick:add_component("m:brittle")
end

function Nest:destroy()
    radiant.entities.destroy_entity(self._sv._chick)
end

return Nest
