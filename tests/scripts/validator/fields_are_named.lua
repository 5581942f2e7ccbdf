local validator, refuses = radiant.validator, require("refuses")

function on_spawn(entity)
    local expect, order = validator.expect.table, { at = { x = 1, y = 2 }, rush = false }
    expect.fields({ "at", "rush" }, order)
    expect.types({ at = "Point2", label = validator.optional("string") }, order)
    expect.only_fields({ "at", "rush", "label" }, order)
    refuses(function() expect.fields({ "at", "label" }, order) end, "the field `label` must be given, got nil")
    refuses(function() expect.types({ rush = "number" }, order, "o") end, "`o.rush` must be a number, got false")
    local message = '`o` has the unknown field "rush"; it may have only: at, label'
    refuses(function() expect.only_fields({ "at", "label" }, order, "o") end, message)
    for _, check in pairs(expect) do
        refuses(function() check({}, 7) end, "the value must be a table, got 7")
    end
    print("passed")
end
