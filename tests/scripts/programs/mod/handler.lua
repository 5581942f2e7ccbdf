local Handler = class()

function Handler:ask(_, response, entity)
    keep("Response", response)
    BLOCK()
    return ANSWER
end

return Handler
