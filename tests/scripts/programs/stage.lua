-- Each line is generated as one line, and the game may move, copy or remove those that are indented.
BLOCK()
local function wave()
    try(WAIT)
    try(STATEMENT)
end

function stage(params)
    STAGE_LINE()
    STAGE_LINE()
    STAGE_LINE()
    STAGE_LINE()
    STAGE_LINE()
    STAGE_LINE()
    STAGE_LINE()
    STAGE_LINE()
    wait(1)
end
