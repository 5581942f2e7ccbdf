-- Is in one long `move_to` while `moving` is true.

function on_spawn(entity)
    fork(function()
        entity.moving = true
        move_to(entity, 5000, 5000, 1e6)
        entity.moving = false
    end)
end

function on_restore(entity)
    entity.moving = false
end
