local validator, refuses = radiant.validator, require("refuses")

function on_spawn(entity)
    local check = validator.assert_type
    check(entity, "Entity")
    check(get_entity(entity.id), "Entity")
    local copy = radiant.shallow_copy(entity)
    copy.id, copy.is_valid, copy["$entity"] = entity.id, entity.is_valid, entity.id
    refuses(function() check(copy, "Entity", "target") end, "`target` must be an entity, got a table")
    refuses(function() check(entity.id, "Entity") end, "the value must be an entity, got " .. entity.id)
    refuses(function() check(get_players()[1], "Entity") end, "the value must be an entity, got a userdata")
    refuses(function() check(nil, "Entity") end, "the value must be an entity, got nil")
    refuses(function() check(entity, "table") end, "the value must be a table, got an entity")
    print("passed")
end
