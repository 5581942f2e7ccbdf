local validator, refuses = radiant.validator, require("refuses")

function on_spawn(entity)
    local check, optional = validator.expect_argument_types, validator.optional
    check({ "string", "number", "integer", "boolean", "table" }, "", 1.5, 2.0, false, {})
    check({ "function", "any" }, print, false)
    check({ optional("string"), "number", optional("table") }, nil, 1)
    check({ "number" }, 1, "extra")
    refuses(function() check({ "string", "number" }, "a", "2") end, 'argument 2 must be a number, got "2"')
    refuses(function() check({ "string", "any" }, "a") end, "argument 2 must be given, got nil")
    refuses(function() check({ optional("string") }, false) end, "argument 1 must be a string or nil, got false")
    refuses(function() check({ "integer" }, 1.5) end, "argument 1 must be a whole number, got 1.5")
    refuses(function() check("string", "a") end, '`types` must be a table, got "string"')
    local _, problem = pcall(check, { optional("strnig") })
    assert(problem:find('unknown type "strnig"; the types are Entity, Point2, any', 1, true), problem)
    print("passed")
end
