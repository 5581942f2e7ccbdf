local validator, refuses = radiant.validator, require("refuses")

function on_spawn(entity)
    local range = validator.expect.num.range
    range(1, 1, 5)
    range(5.0, 1, 5)
    refuses(function() range(0 / 0, 1, 5, "power") end, "`power` must be a number from 1 to 5, got NaN")
    refuses(function() range(0, 1, 5) end, "the value must be a number from 1 to 5, got 0")
    refuses(function() range(5.5, 1, 5) end, "the value must be a number from 1 to 5, got 5.5")
    refuses(function() range("3", 1, 5) end, 'the value must be a number from 1 to 5, got "3"')
    refuses(function() range(3, 1) end, "`max` must be a number, got nil")
    print("passed")
end
