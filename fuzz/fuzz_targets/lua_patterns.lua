---Adds the results of one protected call to `lines`, in ASCII.
---@param lines string[]
---@param ... any
local function record(lines, ...)
    local values = table.pack(...)
    for index = 1, values.n do
        local value = values[index]
        values[index] = type(value) == "string" and "<" .. table.concat({ value:byte(1, -1) }, " ") .. ">"
            or tostring(value)
    end
    lines[#lines + 1] = table.concat(values, ",")
end

---Tries every pattern function. The strings come as lists of bytes, since they need not be UTF-8.
---@param _ table? the entity
---@param start integer
---@param ... integer[] the pattern, the subject and the replacement
---@return string
function run(_, start, ...)
    local texts, lines = { ... }, {}
    for index, bytes in ipairs(texts) do
        texts[index] = string.char(table.unpack(bytes))
    end
    local pattern, subject, replacement = table.unpack(texts)

    record(lines, pcall(string.find, subject, pattern, start))
    record(lines, pcall(string.find, subject, pattern, start, true))
    record(lines, pcall(string.match, subject, pattern))
    record(lines, pcall(string.gsub, subject, pattern, replacement))
    record(lines, pcall(string.gsub, subject, pattern, string.reverse, start))
    record(lines, pcall(string.gsub, subject, pattern, { [replacement] = "found", [1] = false }))
    local step = subject:gmatch(pattern, start)
    for _ = 1, 4 do
        record(lines, pcall(step))
    end
    return table.concat(lines, "\n")
end
