-- fault: budget or memory
local tree = {}
for _ = 1, 60 do tree = { tree, tree } end
while true do game:dump(tree) end
