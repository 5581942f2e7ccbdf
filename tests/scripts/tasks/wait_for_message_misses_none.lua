-- prints: 1 true 2 true
function on_spawn(entity)
  fork(function()
    while true do
      local data, sender = wait_for_message("go")
      print(data); print(sender.id == entity.id)
    end
  end)
  send(entity, "go", 1); send(entity, "other", 9); send(entity, "go", 2)
end
