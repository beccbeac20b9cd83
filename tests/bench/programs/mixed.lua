-- SPDX-License-Identifier: GPL-2.0-or-later
-- Calls, tables and the collector, floats, strings, and coroutines.
local function fibonacci(n)
  return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end
print(fibonacci(26))

local function tree(depth)
  return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)}
end
local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end
local nodes = 0
for _ = 1, 40 do nodes = nodes + size(tree(10)) end
print(nodes)

local inside = 0
for row = -80, 80 do
  for column = -80, 20 do
    local x, y, turns = 0.0, 0.0, 0
    while turns < 50 and x * x + y * y < 4 do
      x, y = x * x - y * y + column / 40, 2 * x * y + row / 80
      turns = turns + 1
    end
    inside = inside + turns
  end
end
print(inside)

local words, counts = {}, {}
for i = 1, 20000 do words[i] = ("%x"):format(i * 2654435761 % 1000003) end
table.sort(words)
local text = table.concat(words, " ")
for pair in text:gmatch("%a%d") do counts[pair] = (counts[pair] or 0) + 1 end
print(counts.a1, select(2, text:gsub("%d+", string.reverse)))

local squares = coroutine.wrap(function()
  for i = 1, 60000 do coroutine.yield(i * i) end
end)
local sum = 0
for square in squares do sum = sum + square end
print(sum)
