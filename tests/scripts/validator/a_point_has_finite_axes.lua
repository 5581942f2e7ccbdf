local validator, refuses = radiant.validator, require("refuses")

function on_spawn(entity)
    validator.assert_type(Vec2(1, 2), "Point2")
    validator.assert_type({ x = 1, y = -2.5 }, "Point2")
    local far = Vec2(1, 2)
    far.x = math.huge
    for _, bad in ipairs({ { x = 1 }, { x = "1", y = 2 }, { x = 0 / 0, y = 2 }, far, entity, get_entity(entity), 5 }) do
        assert(not pcall(validator.assert_type, bad, "Point2"))
    end
    local message = "`at` must be a point with finite x and y, got a table"
    refuses(function() validator.assert_type({ 1, 2 }, "Point2", "at") end, message)
    print("passed")
end
