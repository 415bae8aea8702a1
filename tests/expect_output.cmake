# Fails unless PROGRAM, given ARCHIVE, succeeds, warns of nothing and prints the file EXPECTED.
# A cross build gives the words of its EMULATOR, joined by |.
string(REPLACE | ";" emulator "${EMULATOR}")
execute_process(COMMAND ${emulator} ${PROGRAM} ${ARCHIVE}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors TIMEOUT 60)
file(READ ${EXPECTED} expected)
if(NOT status EQUAL 0 OR NOT errors STREQUAL "" OR NOT output STREQUAL expected)
    message(NOTICE "-- expected\n${expected}-- stdout\n${output}-- stderr\n${errors}")
    message(FATAL_ERROR "${PROGRAM} did not do as expected (exit status: ${status})")
endif()
