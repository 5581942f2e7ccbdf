-- prints: 730 730 speed
function on_spawn(entity)
  fork(function()
    set_pattern(entity, "straight", { base_dir = Vec2(1, 0), speed = 60 })
    wait_ticks(31); clear_pattern(entity); print(math.floor(entity.x + 0.5))
    wait(0.5); print(math.floor(entity.x + 0.5))
    print(select(2, pcall(set_pattern, entity, "wave", { sped = 1 })):match('mean "(.*)"'))
  end)
end
