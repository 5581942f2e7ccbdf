-- Uses everything that differs between two runs of stock Lua.

function update(entity, _, params)
  local weights = { [true] = 1, [2.5] = 2, [entity] = 3, [get_entity(entity.id)] = 4 }
  for n = 1, 20 do
    weights["gun" .. math.random(1000)] = n
  end
  local order = {}
  for _, weight in pairs(weights) do
    order[#order + 1] = weight
  end

  local ties = {}
  for n = 1, 200 do
    ties[n] = { n = n, key = math.random(3) }
  end
  table.sort(ties, function(a, b) return a.key < b.key end)

  local names = tostring({}) .. tostring(print) .. ("%s %p"):format(coroutine.running(), ties)
  if not params.quiet then
    spawn_bullet(0, 0, math.sin(math.random()), math.exp(math.random()), 100, { order, ties[100].n, names })
  end
  if params.summons and math.random(10) == 1 then
    spawn_enemy("minion", 0, 0)
  end
end
