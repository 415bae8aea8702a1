#!/usr/bin/env bash
# Builds a game that takes hatchery through FetchContent, and checks that only what it links comes.
source "$(dirname "$0")/common.sh"

# A repository of the files as they are now, committed or not.
mkdir origin
cp -R "$source_dir"/{CMakeLists.txt,LICENSE,README.md} origin
cp -R "$source_dir"/{assets,cmake,examples,include,src,tests,tools} origin
git -C origin init --quiet --initial-branch=main
git -C origin add --all
git -C origin -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet -m Snapshot

cmake -S consumers/fetched -B game -DHATCHERY_URL="file://$scratch/origin" \
    -DHATCHERY_DEPENDENCIES=system -DCMAKE_BUILD_TYPE= -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
build game
play game/game

[[ $(ctest --test-dir game --show-only) == *"Total Tests: 0"* ]] || fail "tests leaked"
! grep -E 'hatchery-src/(examples|tools/demo|tests)/' game/compile_commands.json || fail "tests leaked"
[[ -z $(find game -name 'libhatchery-tool*') ]] || fail "the tool was built unasked"
cmake --build game --parallel "$(getconf _NPROCESSORS_ONLN)" --target tool
use_tool game/tool
! grep -e -Werror game/compile_commands.json || fail "-Werror leaked"
! grep -E '"command".* -(W|D|std).*game\.c' game/compile_commands.json || fail "flags leaked"
grep -qE '^CMAKE_BUILD_TYPE:[A-Z]*=$' game/CMakeCache.txt || fail "the build type was changed"
cmake --install game --prefix prefix
[[ ! -e prefix ]] || fail "install rules leaked"
