-- prints: 0.875 out_cubic
function on_spawn()
  for curve in ("quad cubic quart quint sine expo circ back elastic bounce"):gmatch("%a+") do
    for _, mode in ipairs({ "in_", "out_", "in_out_" }) do
      local name = mode .. curve
      assert(ease(name, 0) == 0 and ease(name, 1) == 1, name)
      for n = 1, 500 do assert(math.abs(ease(name, n / 500) - ease(name, (n - 1) / 500)) < 0.07, name) end
    end
  end
  print(ease("out_cubic", 0.5))
  print(select(2, pcall(ease, "out_cubik", 0)):match('mean "(.*)"'))
end
