-- SPDX-License-Identifier: GPL-2.0-or-later
local text = "The quick brown fox jumps over the lazy dog"
print(#text, text:upper(), text:reverse(), text:sub(-8, -5), text:byte(1, 3))
print(text:find("j%a+"), text:match("(%a+) (%a+)$"))
print(text:gsub("%f[%w]%w", string.upper))
print(("f(a(b)c)d"):match("%b()"), ("x"):rep(5, ", "))
for position, word in text:gmatch("()(%a*o%a*)") do print(position, word) end

print(("%5d|%-5d|%05d|%+d|%x|%#o|%c"):format(42, 42, 42, 42, -1, 8, 65))
print(("%10.4s|%-10s|%q"):format("abcdefg", "left", "a\n\0\"\\b"))
print(math.maxinteger, math.mininteger, math.maxinteger + 1, -7 // 2, -7 % 2)
print(tonumber("0x7fffffffffffffff"), tonumber("z", 36), tonumber("1 2"))
print("a" < "b", "a\0b" < "a\0c", "Z" < "a", "10" + 5, 10 .. 5)

local packed = string.pack("<i2>I4 z s1 d", -2, 0xdeadbeef, "zero", "one", 0.1)
print(#packed, string.unpack("<i2>I4 z s1 d", packed))
print(utf8.char(0x48, 0xe9, 0x20ac, 0x1f600), utf8.len("h\u{e9}\u{20ac}"))
print(os.date("!%Y-%m-%d %H:%M:%S %A %j", 1709210096))

local words = {}
for i = 1, 3000 do words[i] = ("%x"):format(i * 2654435761 % 1000003) end
table.sort(words)
local joined, sum = table.concat(words, " "), 0
for i = 1, #joined do sum = (sum * 31 + joined:byte(i)) & 0xffffffff end
print(#joined, sum, select(2, joined:gsub("a%x", "%0%0")))

local name = "strings.txt"
local file = assert(io.open(name, "w+"))
file:write(joined, "\n", 12.5, " ", 7, "\n")
print(file:seek("set"), file:read("l") == joined, file:read("n", "n"))
print(file:seek("end"), file:close(), os.remove(name), io.open(name))
