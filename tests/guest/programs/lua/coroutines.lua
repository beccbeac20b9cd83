-- SPDX-License-Identifier: GPL-2.0-or-later
local function without_multiples(source, prime)
  return coroutine.wrap(function()
    for n in source do
      if n % prime ~= 0 then coroutine.yield(n) end
    end
  end)
end

local numbers = coroutine.wrap(function()
  for n = 2, math.huge do coroutine.yield(n) end
end)
local primes = {}
for i = 1, 60 do
  primes[i] = numbers()
  numbers = without_multiples(numbers, primes[i])
end
print(table.concat(primes, " "))

-- Yielding through a protected call and a metamethod.
local lazy = setmetatable({}, {__index = function(_, key)
  return coroutine.yield(key)
end})
local worker = coroutine.create(function(a, b)
  print(pcall(function() error({lazy.first + a + b}, 0) end) == false)
  return lazy.second, coroutine.isyieldable()
end)
print(coroutine.resume(worker, 1, 2))
print(coroutine.resume(worker, 3))
print(coroutine.status(worker), coroutine.resume(worker, "last"))
print(coroutine.status(worker), coroutine.resume(worker))

local holder = coroutine.create(function()
  local guard <close> = setmetatable({}, {__close = function() print("shut") end})
  coroutine.yield()
end)
coroutine.resume(holder)
print(coroutine.close(holder))
print(coroutine.resume(coroutine.create(function()
  table.sort({3, 2, 1}, coroutine.yield)
end)))
