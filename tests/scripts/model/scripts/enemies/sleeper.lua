-- Has no `update`, so the host runs it only when something happens to it.

local deeds = require("deeds")

act, on_hit, on_message = deeds.act, deeds.sometimes(1), deeds.act
