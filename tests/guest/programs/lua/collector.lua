-- SPDX-License-Identifier: GPL-2.0-or-later
local function tree(depth)
  return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)}
end
local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

for _, mode in ipairs({"incremental", "generational"}) do
  collectgarbage(mode)
  local kept, total = tree(12), 0
  for _ = 1, 100 do total = total + size(tree(8)) end
  print(mode, size(kept), total)
end
collectgarbage("incremental")

-- More than the machine's RAM in all, so memory must really come back.
local megabyte = ("x"):rep(1 << 20)
for i = 1, 400 do assert(#(megabyte .. i) > 1 << 20) end
megabyte = nil
collectgarbage()
print(collectgarbage("count") < 1000)

local weak, strong = setmetatable({}, {__mode = "v"}), {}
weak.kept, weak.lost = strong, {}
local ephemerons = setmetatable({}, {__mode = "k"})
do
  local key = {}
  ephemerons[key], ephemerons[strong] = {key}, true
end
local order = {}
collectgarbage("stop")
for i = 1, 5 do
  setmetatable({}, {__gc = function() order[#order + 1] = i end})
end
collectgarbage()
print(weak.kept == strong, weak.lost, next(ephemerons, next(ephemerons)))
print(table.concat(order, " "))
last = setmetatable({}, {__gc = function() print("finalized at exit") end})
