# For "cmake --toolchain". Tests and try_run() go through pto-run.

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR pto)

# The tools are beside this file in a build, and in bin/ when it is installed.
find_program(PTO_RUN pto-run REQUIRED NO_CMAKE_FIND_ROOT_PATH
             HINTS "${CMAKE_CURRENT_LIST_DIR}"
                   "${CMAKE_CURRENT_LIST_DIR}/../../bin")
get_filename_component(PTO_TOOLS "${PTO_RUN}" DIRECTORY)

set(PTO_CPU v0.58.3 CACHE STRING "The release of PTO, as -mcpu takes it")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PTO_CPU)

set(CMAKE_CROSSCOMPILING_EMULATOR "${PTO_RUN}")
set(CMAKE_C_COMPILER "${PTO_TOOLS}/pto-cc" -mcpu=${PTO_CPU})
set(CMAKE_CXX_COMPILER "${PTO_TOOLS}/pto-c++" -mcpu=${PTO_CPU})
set(CMAKE_ASM_COMPILER "${PTO_TOOLS}/pto-cc" -mcpu=${PTO_CPU})
set(CMAKE_LINKER "${PTO_TOOLS}/pto-ld" CACHE FILEPATH "")
foreach(tool addr2line ar nm objcopy objdump ranlib readelf strip)
  string(TOUPPER ${tool} name)
  set(CMAKE_${name} "${PTO_TOOLS}/pto-${tool}" CACHE FILEPATH "")
endforeach()
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)

# The host's programs can be run, but its libraries cannot be linked.
execute_process(COMMAND "${PTO_TOOLS}/pto-cc" -mcpu=${PTO_CPU} -print-sysroot
                OUTPUT_VARIABLE PTO_SYSROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
list(APPEND CMAKE_FIND_ROOT_PATH "${PTO_SYSROOT}" ${CMAKE_PREFIX_PATH})
list(APPEND CMAKE_SYSTEM_PREFIX_PATH /)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

# CMake gives the emulator only to a test that names a target, and many name
# the target's file instead.
option(PTO_RUN_TESTS_BY_FILE "Use pto-run for a test that names a file" ON)
if(PTO_RUN_TESTS_BY_FILE AND NOT COMMAND _add_test)
  function(add_test)
    set(position 1)
    set(call "")
    math(EXPR last "${ARGC} - 1")
    if(ARGV0 MATCHES "^NAME$")
      set(position -1)
    endif()
    foreach(n RANGE ${last})
      set(word "${ARGV${n}}")
      if(n EQUAL position)
        string(REGEX REPLACE "^\\$<TARGET_FILE:|>$|^.*/" "" name "${word}")
        if(TARGET "${name}" AND NOT (n GREATER 1 AND TARGET "${word}"))
          get_target_property(type "${name}" TYPE)
          get_target_property(imported "${name}" IMPORTED)
          if(type MATCHES "EXECUTABLE" AND NOT imported)
            string(APPEND call " \"\${PTO_RUN}\"")
          endif()
        endif()
      elseif(position EQUAL -1 AND word MATCHES "^COMMAND$")
        math(EXPR position "${n} + 1")
      endif()
      # By reference, so that no argument is split or read as code.
      string(APPEND call " \"\${ARGV${n}}\"")
    endforeach()
    cmake_language(EVAL CODE "_add_test(${call})")
  endfunction()
endif()
