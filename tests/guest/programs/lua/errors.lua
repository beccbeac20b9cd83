-- SPDX-License-Identifier: GPL-2.0-or-later
print(pcall(error, "plain"))
print(select(2, pcall(error, {code = 7})).code)
print(pcall(function() return 1 // 0 end))
print(pcall(function() return 1.5 | 1 end))
print(pcall(function() local t = {} return t.x.y end))
print(pcall(function() return {} .. "x" end))
print(pcall(string.rep))
print(pcall(string.rep, "x", 1 << 50))
print(load("x = = 1"))
print(load("return " .. ("("):rep(300) .. "1" .. (")"):rep(300)))
print(xpcall(error, function(message) return "handled " .. message end, "it"))

local function rethrow(depth)
  if depth == 0 then error("bottom", 0) end
  local _, message = pcall(rethrow, depth - 1)
  error(depth % 30 == 0 and message .. "," .. depth or message, 0)
end
print(pcall(rethrow, 150))

local function lua_stack() return 1 + lua_stack() end
print(pcall(lua_stack))
local function c_stack() return ("x"):gsub(".", c_stack) end
print(pcall(c_stack))

print(pcall(function()
  local guard <close> = setmetatable({}, {__close = function(_, message)
    error(message .. " and again", 0)
  end})
  error("once", 0)
end))
print(debug.traceback("the end", 1))
os.exit(3)
