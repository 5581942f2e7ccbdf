-- Asserts that `body`, written on one line of the file under test, raises `message` at that line.
return function(body, message)
    local _, here = pcall(error, "", 3)
    local ok, problem = pcall(body)
    if ok or problem ~= here .. message then
        error(("expected %q, got %q"):format(here .. message, ok and "no error" or problem), 2)
    end
end
