# Run with cmake -P. Prints, for each pinned library, its name in a folder of sources, its path in
# Debian's pool and its makers' address.
include(${CMAKE_CURRENT_LIST_DIR}/Pins.cmake)
foreach(name IN LISTS HATCHERY_PINS)
    set(pin HATCHERY_PIN_${name})
    message("${name}-${${pin}_VERSION} ${${pin}_DEBIAN} ${${pin}_URL}")
endforeach()
