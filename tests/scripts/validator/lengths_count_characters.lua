local validator, refuses = radiant.validator, require("refuses")

function on_spawn(entity)
    local max_length, cut = validator.expect.string.max_length, validator.enforce_string_length
    max_length("né🦀", 3)
    refuses(function() max_length("né🦀!", 3, "name") end, "`name` must be at most 3 characters long, got 4")
    refuses(function() max_length("a\x80", 3) end, "the value must be UTF-8 text, got a string that is not UTF-8")
    assert(cut("né🦀!", 3) == "né🦀" and cut("né🦀", 2) == "né" and cut("né", 0) == "")
    assert(cut("né", 2) == "né" and cut("", 1) == "" and cut("né", math.maxinteger) == "né")
    refuses(function() cut(12, 1) end, "`text` must be UTF-8 text, got 12")
    refuses(function() cut("a", -1) end, "`length` must be a whole number, 0 or more, got -1")
    local message = ('the value must be a number, got "%s..."'):format(("é"):rep(40))
    refuses(function() validator.assert_type(("é"):rep(1000), "number") end, message)
    print("passed")
end
