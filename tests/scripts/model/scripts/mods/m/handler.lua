local deeds = require("deeds")

local Handler = class()

function Handler:order(_, response, entity, name, id)
    if type(entity) ~= "table" or entity:get_uri() == "mover" then
        return response:reject("it takes no orders")
    end
    return deeds.act(entity, name, id)
end

return Handler
