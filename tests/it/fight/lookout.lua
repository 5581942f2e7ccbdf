-- luacheck: read globals count_sprites

function update(entity)
    entity.kamikazes = count_sprites("kamikaze")
end
