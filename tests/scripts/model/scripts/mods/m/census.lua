-- A service that counts the entities in `world`.
-- Like every class here, it marks `_sv` before it writes, so that no limit can strike between a change and its mark.

local WRAP = 1000

local Census = class()

function Census:initialize()
    self._sv.born, self._sv.beats, self._sv._last = 0, 0, nil
end

function Census:create()
    radiant.set_interval("beat", 0.5, radiant.bind(self, "beat"))
end

function Census:activate()
    radiant.events.listen(radiant, "radiant:entity:post_create", self, self.count)
end

function Census:count(event)
    self.__saved_variables:mark_changed()
    self._sv.born, self._sv._last = self._sv.born + 1, event.entity
end

function Census:beat()
    self.__saved_variables:mark_changed()
    self._sv.beats = (self._sv.beats + math.random(99)) % WRAP
end

return Census
