#!/usr/bin/env bash
# standalone.sh GAME_ZIP SOURCES: builds a game as on a machine with no library and no pkg-config.
# SOURCES is a folder of the pinned archives.
source "$(dirname "$0")/common.sh"

no_pkg_config=-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON

# The system may have the libraries after all, and the programs must not use them.
play_alone() {
    play "$1"
    ! readelf --dynamic "$1" | grep NEEDED | grep -vE '\[(lib(c|dl|m|pthread|rt)\.so|ld-)' ||
        fail "$1 needs a library of the system's"
}

cmake -S consumers/standalone -B game -G Ninja --log-level=WARNING "$no_pkg_config" \
    -DCMAKE_FIND_ROOT_PATH="$scratch" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY \
    -DHATCHERY_FOLDER="$source_dir" -DHATCHERY_DEPENDENCY_SOURCES="$2"
build game
play_alone game/game
play_alone game/loop_game

! grep -E '^(BUILD_TESTING|BUILD_SHARED_LIBS|ASAN):' game/CMakeCache.txt || fail "options leaked"
cmake --install game --prefix prefix
[[ ! -e prefix ]] || fail "install rules leaked"

# An installed static library brings the archives that were built for it.
cmake game --log-level=WARNING -DHATCHERY_INSTALL=ON -DCMAKE_INSTALL_LIBDIR=lib
build game
cmake --install game --prefix elsewhere >/dev/null
mv elsewhere prefix
rm -r game

cmake -S consumers/installed -B game -G Ninja --log-level=WARNING --no-warn-unused-cli \
    "$no_pkg_config" -DCMAKE_PREFIX_PATH="$scratch/prefix"
build game
play_alone game/game

read -ra flags <<<"$(PKG_CONFIG_LIBDIR=prefix/lib/pkgconfig pkg-config --cflags --libs hatchery)"
"${CC:-cc}" -std=c11 consumers/game.c "${flags[@]}" -o plain
play_alone ./plain
