#!/usr/bin/env bash
# Builds a game against every installed form: static and shared, the tarball and the .deb.
source "$(dirname "$0")/common.sh"

# Only the link differs between the two, so the sources are compiled once.
install_library() {
    cmake -S "$source_dir" -B library -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF \
        -DHATCHERY_DEPENDENCIES=system \
        -DHATCHERY_BUILD_EXAMPLES=OFF -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS="$2"
    build library
    cmake --install library --prefix "$scratch/elsewhere"
    mv elsewhere "$1"
}

use_prefix() {
    local prefix=$scratch/$1 library=$2 flags
    echo "== $1"
    [[ $(cd "$prefix/lib" && echo libhatchery.*) == "$library"* ]] || fail "$1 has no $library"
    [[ -f $prefix/share/man/man1/hatchery.1 ]] || fail "$1 has no man page"
    "$prefix/bin/hatchery" check -m "$archive"

    cmake -S consumers/installed -B game -DCMAKE_PREFIX_PATH="$prefix"
    build game
    play game/game
    use_tool game/tool
    rm -r game

    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    read -ra flags <<<"$(pkg-config --cflags --libs hatchery)"
    "${CC:-cc}" -std=c11 consumers/game.c "${flags[@]}" -Wl,-rpath,"$prefix/lib" -o plain
    play ./plain
    [[ ${flags[*]} != *hatchery-tool* ]] || fail "a game would link the tool"
    nm plain >symbols
    ! grep -E 'htch_check|schema|htch_pack|LZ4_compress|deflate_compress' symbols ||
        fail "a game ships what only tools need"
    read -ra flags <<<"$(pkg-config --cflags --libs hatchery-tool)"
    "${CC:-cc}" -std=c11 consumers/tool.c "${flags[@]}" -Wl,-rpath,"$prefix/lib" -o plain_tool
    use_tool ./plain_tool
}

install_library static OFF
(use_prefix static libhatchery.a)
install_library shared ON
(use_prefix shared libhatchery.so)

cpack --config library/CPackConfig.cmake -B packages
mkdir tarball
tar -xzf packages/hatchery-*.tar.gz -C tarball --strip-components=1
(use_prefix tarball libhatchery.so)

if command -v dpkg-shlibdeps >/dev/null; then
    depends=$(dpkg-deb --field packages/hatchery_*.deb Depends)
    [[ $depends == *libuv* ]] || fail "the .deb does not depend on libuv: $depends"
    [[ $depends != *sdl* && $depends != *enet* ]] || fail "the .deb needs too much: $depends"
    dpkg-deb --extract packages/hatchery_*.deb deb
    (use_prefix deb/usr libhatchery.so)
fi
