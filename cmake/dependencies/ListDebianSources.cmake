# Run with cmake -P. Prints each pinned archive's name in a folder of sources, and its path in
# Debian's pool.
include(${CMAKE_CURRENT_LIST_DIR}/Pins.cmake)
foreach(name IN LISTS HATCHERY_PINS)
    set(path ${HATCHERY_PIN_${name}_DEBIAN})
    string(REGEX MATCH "\\.tar\\.[a-z]+$" ending ${path})
    message("${name}-${HATCHERY_PIN_${name}_VERSION}${ending} ${path}")
endforeach()
