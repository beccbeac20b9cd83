# For "cmake --toolchain". Tests and try_run() go through pto-run.

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR pto)

# The tools are beside this file in a build, and in bin/ when it is installed.
find_program(PTO_RUN pto-run REQUIRED NO_CMAKE_FIND_ROOT_PATH
             HINTS "${CMAKE_CURRENT_LIST_DIR}"
                   "${CMAKE_CURRENT_LIST_DIR}/../../bin")
get_filename_component(PTO_TOOLS "${PTO_RUN}" DIRECTORY)

set(CMAKE_CROSSCOMPILING_EMULATOR "${PTO_RUN}")
set(CMAKE_C_COMPILER "${PTO_TOOLS}/pto-cc")
set(CMAKE_CXX_COMPILER "${PTO_TOOLS}/pto-c++")
set(CMAKE_ASM_COMPILER "${PTO_TOOLS}/pto-cc")
set(CMAKE_LINKER "${PTO_TOOLS}/pto-ld" CACHE FILEPATH "")
foreach(tool addr2line ar nm objcopy objdump ranlib readelf strip)
  string(TOUPPER ${tool} name)
  set(CMAKE_${name} "${PTO_TOOLS}/pto-${tool}" CACHE FILEPATH "")
endforeach()
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)

# The host's programs can be run, but its libraries cannot be linked.
execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-sysroot
                OUTPUT_VARIABLE PTO_SYSROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
list(APPEND CMAKE_FIND_ROOT_PATH "${PTO_SYSROOT}" ${CMAKE_PREFIX_PATH})
list(APPEND CMAKE_SYSTEM_PREFIX_PATH /)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
