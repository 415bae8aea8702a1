# Sets `result` to a path by which a test can start `program`. Under qemu-user a program cannot
# start another of its own kind, so there the path is that of a script that starts the emulator.
function(hatchery_runnable result name program)
    if(CMAKE_CROSSCOMPILING_EMULATOR AND NOT WIN32)
        set(script ${PROJECT_BINARY_DIR}/emulated/${name})
        list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
        file(GENERATE OUTPUT ${script} CONTENT "#!/bin/sh\nexec '${emulator}' '${program}' \"$@\"\n"
            FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
        set(program ${script})
    endif()
    set(${result} ${program} PARENT_SCOPE)
endfunction()
