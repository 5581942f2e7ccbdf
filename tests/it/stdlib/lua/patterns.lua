-- luacheck: read globals report try

local every_byte = {}
for byte = 0, 255 do every_byte[byte + 1] = string.char(byte) end
every_byte = table.concat(every_byte)
for letter in ("acdglpsuwxzACDGLPSUWXZ.e"):gmatch(".") do
    report(every_byte:gsub("%" .. letter, ""))
end
for _, set in ipairs { "[]]", "[^]]", "[]-a]", "[a-]", "[%a-z]", "[!-%%]", "[z-a]", "[^^]", "[^]" } do
    try(string.gsub, every_byte, set, "")
end

for count = 31, 33 do
    try(string.match, every_byte, ("(.)"):rep(count))
    try(string.find, every_byte, ("()"):rep(count))
end
for count = 198, 201 do
    for _, item in ipairs { "a?", "a-", "a+b", "x*", "%bab" } do
        try(string.find, ("ab"):rep(300), item:rep(count))
        try(string.find, ("a"):rep(300), item:rep(count))
    end
    try(string.find, ("a"):rep(300), ("(a)"):rep(30) .. ("a?"):rep(count - 60))
end

try(function() return ("x"):rep({}) end)
try(function() return setmetatable({}, { __index = string }):find("x") end)
try(string.rep)
try(string.upper)
try(string.gsub, "abc", ".", function(letter) return (letter:gsub(".", "%0%0")) end)
try(coroutine.wrap(function() return ("a"):gsub(".", coroutine.yield) end))
