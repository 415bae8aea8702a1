#!/usr/bin/env bash
# A dependency that is missing, too old or not the pinned one is refused by name. Nothing here
# downloads, because every run names a folder of sources.
source "$(dirname "$0")/common.sh"

# configure MODE OPTION...: leaves what CMake said in `said`, on one line.
configure() {
    local status=0
    cmake -S "$source_dir" -B library -DBUILD_TESTING=OFF -DHATCHERY_BUILD_EXAMPLES=OFF \
        -DHATCHERY_DEPENDENCY_SOURCES="$scratch/sources" -DHATCHERY_DEPENDENCIES="$1" "${@:2}" \
        >log 2>&1 || status=$?
    said=$(tr -s ' \n' ' ' <log)
    return "$status"
}

expect() {
    [[ $said == *"$1"* ]] || fail "CMake did not say \"$1\", but: $said"
}

# refused MODE MESSAGE
refused() {
    ! configure "$1" || fail "CMake did not refuse with \"$2\""
    expect "$2"
}

# pretend MODULE VERSION
pretend() {
    printf 'Name: %s\nDescription: -\nVersion: %s\n' "$1" "$2" >"modules/$1.pc"
}

mkdir modules sources
export PKG_CONFIG_PATH=$scratch/modules${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

refused sytsem 'is "sytsem", but must be system, fetch or auto'
PKG_CONFIG_LIBDIR=$scratch/modules PKG_CONFIG_PATH='' \
    refused system "needs libuv. The system does not have it."

pretend libuv 1.40.0
refused system "needs libuv. The system has 1.40.0, but 1.44 or later is needed."
refused auto "libuv is built from its pinned sources. The system has 1.40.0"
refused fetch "needs libuv. $scratch/sources has no libuv-"

# The message gave the name for the archive, and a folder may stand in for that.
folder=sources/$(grep -oE 'libuv-[0-9.]+[0-9]' <<<"$said" | sed -n 1p)
mkdir "$folder"
echo 'message(FATAL_ERROR "This must never be run.")' >"$folder/CMakeLists.txt"
refused fetch "does not hold the pinned sources of libuv"
tar -czf "$folder.tar.gz" -C sources "${folder#sources/}"
rm -r "$folder"
refused fetch "does not hold the pinned sources of libuv"

# An upgrade is noticed in the same build folder, and an optional library is only left out.
rm modules/libuv.pc
pretend liblz4 1.7.0
configure system || fail "CMake refused: $said"
expect "goes without LZ4. The system has 1.7.0"
! grep -q HATCHERY_HAS_LZ4 library/compile_commands.json || fail "the old LZ4 is used"

# A cross build does not take this machine's libraries.
rm -r library sources/*
unset PKG_CONFIG PKG_CONFIG_LIBDIR PKG_CONFIG_SYSROOT_DIR
! configure auto -DCMAKE_SYSTEM_NAME=Linux || fail "a cross build took the system's libraries"
expect "needs libuv. $scratch/sources has no libuv-"
