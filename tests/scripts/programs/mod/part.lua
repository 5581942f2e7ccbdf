-- A component, controller, observer or service.
local Part = keep("class", class())

function Part:initialize() self._sv.n = 0 keep("part", self) end
function Part:create() local entity = self._entity BLOCK() end
function Part:activate() local entity = self._entity BLOCK() end
function Part:run() local entity = self._entity BLOCK() return VALUE end
function Part:destroy() local entity = self._entity BLOCK() end

return Part
