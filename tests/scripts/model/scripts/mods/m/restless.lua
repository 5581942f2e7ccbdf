-- A component that replaces an entity in each load.

local Restless = class()

function Restless:initialize()
    self._sv.wakings, self._sv._guard = 0, nil
end

function Restless:post_activate()
    self.__saved_variables:mark_changed()
    self._sv.wakings = self._sv.wakings + 1
    radiant.entities.destroy_entity(self._sv._guard)
    self._sv._guard = radiant.entities.create_entity()
end

return Restless
