# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Source it; it moves to the root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_dir=${HATCHERY_BUILD_DIR:-build}
jobs=$(getconf _NPROCESSORS_ONLN)

# Each row: who needs it, its Debian package, and a command that succeeds if it is there. "optional"
# has all that CMake would otherwise download.
needs() {
    cat <<'TABLE'
build     gcc                 command -v cc
build     libc6-dev           has_header stdio.h
build     cmake               command -v cmake
build     ninja-build         command -v ninja
build     pkg-config          command -v pkg-config
build     libuv1-dev          pkg-config libuv
build     libphysfs-dev       pkg-config physfs
build     libdeflate-dev      pkg-config libdeflate
build     libutf8proc-dev     pkg-config libutf8proc
build     libjpeg-dev         pkg-config libjpeg
build     libwebp-dev         pkg-config libwebp
build     libstb-dev          has_stb
optional  libexpat1-dev       pkg-config expat
optional  liblz4-dev          pkg-config liblz4
optional  libenet-dev         pkg-config libenet
optional  libsdl2-dev         pkg-config sdl2
optional  libvorbis-dev       pkg-config vorbisfile
optional  check               pkg-config check
optional  libjansson-dev      pkg-config jansson
test      check               pkg-config check
test      libjansson-dev      pkg-config jansson
test      python3-jsonschema  has_python_module jsonschema
test      g++                 command -v c++
test      make                command -v make
test      git                 command -v git
test      unzip               command -v unzip
test      locales             has_locale_sources
test      file                command -v file
test      dpkg-dev            lacks_dpkg_or_has dpkg-shlibdeps
clang     clang               command -v clang
clang     libclang-rt-dev     has_clang_runtime
clang     llvm                command -v llvm-symbolizer
lint      clang-format        command -v clang-format
lint      clang-tidy          command -v clang-tidy
lint      shellcheck          command -v shellcheck
lint      python3             command -v python3
lint      flake8              command -v flake8
lint      mypy                command -v mypy
lint      libsdl2-image-dev   pkg-config SDL2_image
bench     g++                 command -v c++
bench     libboost-dev        has_cxx_header boost/pool/pool.hpp
bench     libmimalloc-dev     has_library libmimalloc.so
bench     libsdl2-image-dev   pkg-config SDL2_image
coverage  gcovr               command -v gcovr
cross     cmake               command -v cmake
cross     ninja-build         command -v ninja
windows   gcc-mingw-w64-x86-64-win32  command -v x86_64-w64-mingw32-gcc-win32
windows   g++-mingw-w64-x86-64-win32  command -v x86_64-w64-mingw32-g++-win32
windows   unzip               command -v unzip
windows   nasm                command -v nasm
windows   wine                command -v wine
windows   wine64              command -v wineserver
windows   wine64-preloader    has_wine_preloader
arm64     gcc-aarch64-linux-gnu  command -v aarch64-linux-gnu-gcc
arm64     libc6-dev-arm64-cross  test -e /usr/aarch64-linux-gnu/include/stdio.h
arm64     qemu-user           command -v qemu-aarch64
macos     file                command -v file
TABLE
}

has_header() {
    echo "#include <$1>" | cc -E -
}

has_cxx_header() {
    echo "#include <$1>" | c++ -E -x c++ -
}

# The tests prefer the system's python3, which Debian's packages are for, to the first on the PATH.
has_python_module() {
    PATH=/usr/bin:$PATH python3 -c "import $1"
}

has_library() {
    [[ -e $(cc -print-file-name="$1") ]]
}

has_stb() {
    pkg-config stb || has_header stb/stb_image.h || has_header stb_image.h
}

has_clang_runtime() {
    echo 'int main(void) { return 0; }' | clang -fsanitize=address -x c -o /dev/null -
}

# Debian packs it apart from Wine. Without it, Linux now and then puts a new process's heap at an
# address that Windows fixes, and that process fails to start.
has_wine_preloader() {
    command -v wine && [[ -e /usr/lib/wine/wine64-preloader || ! -e /usr/lib/wine/wine64 ]]
}

# Tests compile the locales that they need. Debian packs their sources apart.
has_locale_sources() {
    ! command -v dpkg || [[ -d /usr/share/i18n/locales ]]
}

lacks_dpkg_or_has() {
    ! command -v dpkg || command -v "$1"
}

missing_packages() {
    local group package probe
    while read -r group package probe; do
        if [[ " $* " == *" $group "* ]] && ! $probe </dev/null >/dev/null 2>&1; then
            echo "$package"
        fi
    done < <(needs) | sort -u | xargs
}

apt_get() {
    local as_root=()
    if ((EUID != 0)); then
        as_root=(sudo)
    fi
    ${as_root[@]+"${as_root[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

apt_install() {
    command -v apt-get >/dev/null || return 1
    ((EUID == 0)) || command -v sudo >/dev/null || return 1
    echo "Installing: $*" >&2
    # One unreachable source fails the update, though the others may have all that is needed.
    apt_get update >&2 || true
    apt_get install -y --no-install-recommends "$@" >/dev/null
}

# install_missing GROUP...: only the group "optional" may stay missing.
install_missing() {
    local missing required
    read -ra missing <<<"$(missing_packages "$@")"
    if ((${#missing[@]} == 0)) || apt_install "${missing[@]}"; then
        return
    fi
    echo "Not installed (these are Debian's names): ${missing[*]}" >&2
    required=$(missing_packages "${@/optional/}")
    if [[ -n $required ]]; then
        echo "Install at least these, then run this again: $required" >&2
        exit 1
    fi
}

# download URL FILE: as apt does it, with its proxy and its retries. Says why only if it fails.
download() {
    local log
    if ! log=$(/usr/lib/apt/apt-helper -o Acquire::Retries=5 download-file "$1" "$2.part" \
        </dev/null 2>&1); then
        grep '^E:' <<<"$log" >&2
        return 1
    fi
    mv "$2.part" "$2"
}

debian_mirror() {
    # shellcheck disable=SC2016 # The variable is apt's.
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# download_debian_sources FOLDER: adds the pinned archives that it lacks, from the Debian mirror that
# apt uses. Debian drops a version some time after the next, so that one comes from its makers.
# CMake checks them, and decides whether the build can do without one that is missing.
download_debian_sources() {
    local folder=$1 pins stem path url
    pins=$(cmake -P cmake/dependencies/ListSources.cmake 2>&1) || { echo "$pins" >&2 && return 1; }
    mkdir -p "$folder"
    while read -r stem path url; do
        if [[ -e $folder/$stem || -e $folder/$stem.tar.gz || -e $folder/$stem.tar.xz ]]; then
            continue
        fi
        # A new machine has no lists of packages, and names no mirror until it has them.
        [[ -n $(debian_mirror) ]] || apt_get update >&2 || true
        if ! download "$(debian_mirror)pool/main/$path" "$folder/$stem.tar.${path##*.}" &&
            ! download "$url" "$folder/$stem.tar.gz"; then
            echo "Warning: $stem is missing. Save $url as $folder/$stem.tar.gz." >&2
        fi
    done <<<"$pins"
}

# build TARGET...: configures each time, to find what has been installed since.
build() {
    local generator=(-G Ninja)
    if [[ -f $build_dir/CMakeCache.txt ]]; then
        generator=()
    fi
    cmake -S . -B "$build_dir" ${generator[@]+"${generator[@]}"} --log-level=WARNING >/dev/null
    cmake --build "$build_dir" --parallel "$jobs" --target "$@"
}
