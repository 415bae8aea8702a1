#!/usr/bin/env bash
# windows.sh GAME_ZIP PACKAGE_ZIP: builds games from the Windows zip alone, and runs them under Wine.
source "$(dirname "$0")/common.sh"

unzip -q "$2" -d package
cd package
for file in bin/hatchery.exe bin/libhatchery.dll include/hatchery/hatchery.h \
    bin/libhatchery-tool.dll include/hatchery/tool.h lib/libhatchery-tool.dll.a \
    lib/libhatchery.dll.a share/doc/hatchery/LICENSE share/doc/hatchery/docs/windows.md; do
    [[ -s $file ]] || fail "the zip has no $file"
done
linked=(libdeflate libjpeg libuv libwebp physfs runtime stb utf8proc)
for name in expat lz4; do
    if [[ -d ${2%/*}/dependencies/sources/$name ]]; then
        linked+=("$name")
    else
        echo "Warning: the zip was built without $name." >&2
    fi
done
for name in "${linked[@]}"; do
    [[ -d share/doc/hatchery/licenses/$name ]] || fail "the zip has no licence for $name"
done

# Wine has DLLs that Windows lacks, so running the programs would not show a missing one.
of_windows=" advapi32 dbghelp iphlpapi kernel32 msvcrt ntdll ole32 psapi shell32 user32 userenv ws2_32 "
for dll in $(x86_64-w64-mingw32-objdump -p bin/* | awk '/DLL Name:/ { print tolower($3) }'); do
    [[ -f bin/$dll || $of_windows == *" ${dll%.dll} "* ]] || fail "the zip has no $dll"
done

# Windows ends a line of text with a carriage return too.
play_under_wine() {
    [[ $(wine "$1" "$archive") == "the fireball is alive"$'\r' ]] ||
        fail "$1 did not spawn its fireball"
}

wine bin/hatchery.exe check -m "$archive"

x86_64-w64-mingw32-gcc-win32 ../consumers/game.c -Iinclude -Llib -lhatchery -o bin/plain.exe
play_under_wine bin/plain.exe

x86_64-w64-mingw32-gcc-win32 ../consumers/loop_game.c -Iinclude -Iinclude/hatchery/libuv -Llib \
    -lhatchery -luv -o bin/loop.exe
play_under_wine bin/loop.exe

x86_64-w64-mingw32-gcc-win32 ../consumers/tool.c -Iinclude -Llib -lhatchery-tool -lhatchery \
    -o bin/plain_tool.exe
use_tool wine bin/plain_tool.exe

cmake -S ../consumers/installed -B ../game -G Ninja --log-level=WARNING \
    --toolchain "$source_dir/cmake/toolchains/windows.cmake" \
    -Dhatchery_DIR="$PWD/lib/cmake/hatchery" -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$PWD/bin"
build ../game
play_under_wine bin/game.exe
use_tool wine bin/tool.exe

# The arguments of a plain main() have lost these letters.
mkdir 資産
touch 資産/дом.txt 資産/сад.txt
listing=$(LC_ALL=C.UTF-8 wine bin/tool.exe load -m 資産 дом.txt сад.txt --json)
[[ $listing == *дом.txt*сад.txt* ]] || fail "the tool misread its arguments: $listing"
