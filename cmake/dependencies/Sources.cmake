# Gets a pinned library's sources, from its makers or from HATCHERY_DEPENDENCY_SOURCES.
#
# The hash covers the files that are used and not the archive around them, so it also holds for an
# unpacked folder, or an archive that a distribution has packed anew. Only those files are kept.

# Sets `files` to the pinned files under `root`, and `hash` to the SHA-256 of what sha256sum would
# print for them.
function(hatchery_hash_sources name root)
    set(files "")
    foreach(pattern IN LISTS HATCHERY_PIN_${name}_FILES)
        if(IS_DIRECTORY ${root}/${pattern})
            file(GLOB_RECURSE matches RELATIVE ${root} ${root}/${pattern}/*)
        else()
            file(GLOB matches RELATIVE ${root} ${root}/${pattern})
        endif()
        list(APPEND files ${matches})
    endforeach()
    list(FILTER files EXCLUDE REGEX "(^|/)\\.")
    list(SORT files)

    set(listing "")
    foreach(file IN LISTS files)
        file(SHA256 ${root}/${file} file_hash)
        string(APPEND listing "${file_hash}  ${file}\n")
    endforeach()
    string(SHA256 hash "${listing}")
    set(files ${files} PARENT_SCOPE)
    set(hash ${hash} PARENT_SCOPE)
endfunction()

# Sets `origin` to the library's archive or folder, or `problem` to why there is none.
function(hatchery_locate_sources name scratch)
    set(url ${HATCHERY_PIN_${name}_URL})
    set(stem ${name}-${HATCHERY_PIN_${name}_VERSION})
    if(HATCHERY_DEPENDENCY_SOURCES)
        cmake_path(ABSOLUTE_PATH HATCHERY_DEPENDENCY_SOURCES BASE_DIRECTORY ${CMAKE_SOURCE_DIR}
            OUTPUT_VARIABLE folder)
        foreach(ending IN ITEMS "" .tar.gz .tar.xz .zip)
            if(EXISTS ${folder}/${stem}${ending})
                set(origin ${folder}/${stem}${ending} PARENT_SCOPE)
                return()
            endif()
        endforeach()
        set(problem "${folder} has no ${stem}.tar.gz. Save ${url} there by that name." PARENT_SCOPE)
        return()
    endif()

    message(STATUS "Downloading ${url}")
    file(DOWNLOAD ${url} ${scratch}/${stem}.tar.gz STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    list(POP_FRONT status code reason)
    if(code EQUAL 0)
        set(origin ${scratch}/${stem}.tar.gz PARENT_SCOPE)
    else()
        string(CONCAT problem "${url} could not be downloaded: ${reason}. To build offline, save "
            "it as ${stem}.tar.gz in a folder, and set HATCHERY_DEPENDENCY_SOURCES to that folder.")
        set(problem "${problem}" PARENT_SCOPE)
    endif()
endfunction()

# Fills `destination` with the checked sources, or sets `problem` if they cannot be had. Sources
# that differ from the pin are always an error.
function(hatchery_get_sources name destination)
    set(expected ${HATCHERY_PIN_${name}_SHA256})
    set(stamp ${destination}/.${expected})
    if(EXISTS ${stamp})
        return()
    endif()

    set(scratch ${destination}-unchecked)
    file(REMOVE_RECURSE ${destination} ${scratch})
    hatchery_locate_sources(${name} ${scratch})
    if(problem)
        set(problem "${problem}" PARENT_SCOPE)
        return()
    endif()
    set(root ${origin})
    if(NOT IS_DIRECTORY ${origin})
        file(ARCHIVE_EXTRACT INPUT ${origin} DESTINATION ${scratch}/unpacked)
        file(GLOB root ${scratch}/unpacked/*)
        list(GET root 0 root)
    endif()

    hatchery_hash_sources(${name} ${root})
    if(NOT hash STREQUAL expected)
        message(FATAL_ERROR "${origin} does not hold the pinned sources of "
            "${HATCHERY_PIN_${name}_TITLE}.\n  expected ${expected}\n  found    ${hash}")
    endif()
    foreach(file IN LISTS files)
        cmake_path(GET file PARENT_PATH folder)
        file(MAKE_DIRECTORY ${destination}/${folder})
        file(COPY_FILE ${root}/${file} ${destination}/${file})
    endforeach()
    file(REMOVE_RECURSE ${scratch})
    file(TOUCH ${stamp})
endfunction()
