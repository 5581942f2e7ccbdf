BLOCK()

phase("a", PHASE_OPTIONS, function(entity) BLOCK() wait(SECONDS) BLOCK() wait(1) end)
phase("b", PHASE_OPTIONS, function(entity) for _ = 1, 3 do BLOCK() wait(0.1) end end)

function on_spawn(entity, params)
    keep("EntityHandle", entity)
    keep("type table", params)
    BLOCK()
    fork(function() wait(0) BLOCK() wait(SECONDS) BLOCK() end)
end

function update(entity) BLOCK() end
function on_hit(entity) BLOCK() end
function on_message(entity, _, data, sender) keep("any", data) keep("EntityHandle", sender) BLOCK() end
function on_death(entity) BLOCK() end
function on_restore(entity) BLOCK() end
on_despawn, on_reload = on_death, on_restore

function poke(entity) BLOCK() return VALUE end
