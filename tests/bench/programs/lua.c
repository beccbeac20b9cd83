/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Run mixed.lua
 */
#include <stdio.h>
#include "lauxlib.h"
#include "lualib.h"

static const char script[] = {
#embed "mixed.lua" suffix(, 0)
};

int main(void)
{
    lua_State *lua = luaL_newstate();

    luaL_openlibs(lua);
    if (luaL_dostring(lua, script)) {
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
        return 1;
    }
    return 0;
}
