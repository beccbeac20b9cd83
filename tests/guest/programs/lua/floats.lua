-- SPDX-License-Identifier: GPL-2.0-or-later
print(0.1 + 0.2, 1 / 3, 1e15, 1e100, -0.0, 2^53, 1e308 * 10, -1 / 0, 5e-324)
print(7 // 2.0, -7 % 2.5, 5.5 % -2, math.fmod(-7, 2.5), 2^-1074 / 2)
print(0 / 0 == 0 / 0, 0 / 0 < 1, 0 / 0 >= 1, 2^63 == math.mininteger)
print(math.maxinteger + 0.0, math.maxinteger < 2^63, math.tointeger(2^62))
print(math.floor(-2.5), math.ceil(-2.5), math.modf(-3.75), 3.0 | 0)
print(tonumber("0x1.8p1"), tonumber("1e-320"), tonumber(".5e1"), tonumber("1e"))
for _, x in ipairs({0.1, 1 / 3, 1e22, 123456.789e-30, 2.5, 1.5e300}) do
  print(("%.17g %a %e %.0f %10.3f"):format(x, x, x, x % 1e9, x % 1e9))
  assert(tonumber(("%.17g"):format(x)) == x)
end

-- Two C libraries may differ in the last bit of these.
for _, name in ipairs({"sqrt", "exp", "log", "sin", "cos", "tan", "asin",
                       "acos", "atan"}) do
  local sum = 0
  for i = 1, 200 do sum = sum + math[name](i / 201) end
  print(name, ("%.12g"):format(sum))
end
print(("%.12g %.12g %.12g"):format(2^0.5, math.log(1e5, 10), math.sin(1e22)))

-- A chaotic map, which would show a single wrong rounding.
local x = 0.3
for _ = 1, 100000 do x = 3.99 * x * (1 - x) + math.sqrt(x) / 1e9 end
print(("%a"):format(x))

math.randomseed(42)
print(math.random(), math.random(1000), math.random(0))
