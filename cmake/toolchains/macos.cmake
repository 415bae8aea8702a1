# macOS on Apple silicon, from Linux, with the C compiler and the system headers that Zig carries.
# This shows that the code compiles and links. To ship a game, build on a Mac.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_CXX_COMPILER NOTFOUND)
include(${CMAKE_CURRENT_LIST_DIR}/ignore_host.cmake)

# CMake wants each tool to be one program.
function(hatchery_wrap_zig variable tool)
    set(script ${CMAKE_BINARY_DIR}/zig-${tool})
    if(NOT ${variable})
        list(JOIN ARGN " " options)
        file(WRITE ${script} "#!/bin/sh\nexec zig ${tool} ${options} \"$@\"\n")
        file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
        set(${variable} ${script} CACHE FILEPATH "")
    endif()
endfunction()
hatchery_wrap_zig(CMAKE_C_COMPILER cc -target aarch64-macos -mcpu=apple_m1+sha3 -fno-sanitize=all)
hatchery_wrap_zig(CMAKE_AR ar)
hatchery_wrap_zig(CMAKE_RANLIB ranlib)

# Zig refuses the linker flag with which CMake would find this out.
set(CMAKE_SIZEOF_VOID_P 8)
# CMake insists on this tool, which only installing would run.
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")
# PhysicsFS's file for Apple's systems needs Apple's own SDK.
set(HATCHERY_PHYSFS_STAND_IN ${CMAKE_CURRENT_LIST_DIR}/physfs_stand_in.c)
