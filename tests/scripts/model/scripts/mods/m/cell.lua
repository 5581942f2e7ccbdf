-- A controller, which also serves as an observer.

local Cell = class()

function Cell:initialize()
    self._sv = { charge = 100, _drains = 0 }
end

function Cell:drain()
    self.__saved_variables:mark_changed()
    self._sv.charge, self._sv._drains = self._sv.charge - 0.5, self._sv._drains + 1
end

return Cell
