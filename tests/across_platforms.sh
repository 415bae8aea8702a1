#!/usr/bin/env bash
# across_platforms.sh NATIVE_BUILD CROSS_BUILD EMULATOR...
# A cross build's programs beside this machine's own: each loads the other's cooked pack and prints
# the same bytes, and the foreign client follows the native server over loopback.
set -euo pipefail

native=$1
cross=$2
emulator=("${@:3}")
cross_hatchery=$cross/hatchery
cross_client=$cross/examples/client
if [[ -e $cross/hatchery.exe ]]; then
    cross_hatchery=$cross/hatchery.exe
    cross_client=$cross/client.exe
fi
game=$(realpath "$(dirname "$0")/../assets/game")
work=$(mktemp -d)
server=
trap 'kill $server 2>/dev/null || true; rm -rf "$work"' EXIT
cd "$work"

native_tool() {
    "$native/hatchery" "$@"
}

cross_tool() {
    "${emulator[@]}" "$cross_hatchery" "$@"
}

# same_output ARGUMENT...
same_output() {
    native_tool "$@" >native.out
    cross_tool "$@" >cross.out
    test -s native.out
    cmp native.out cross.out
}

# await TEXT FILE
await() {
    for _ in {1..500}; do
        if grep -q "$1" "$2"; then
            return
        fi
        sleep 0.1
    done
    echo "\"$1\" never came in $2" >&2
    return 1
}

checksums() {
    "$1" load -m "$2" --json --checksum | grep -o '"crc32":"[0-9a-f]*"'
}

native_tool pack -m "$game" --cook -o native.zip
cross_tool pack -m "$game" --cook -o cross.zip
checksums native_tool "$game" >expected
checksums native_tool cross.zip | cmp - expected
checksums cross_tool native.zip | cmp - expected

same_output ls -m native.zip
same_output check -m cross.zip --json
same_output show -m native.zip shooter/ships/carrier.prefab
same_output deps -m native.zip shooter/waves/wave_4.prefab --dot

# The server ends by itself after a minute, and the client with it.
touch server.out client.out
"$native/examples/server" native.zip 0 >server.out &
server=$!
await "listening on port" server.out
port=$(grep -o '[0-9]*$' server.out)
"${emulator[@]}" "$cross_client" cross.zip "$port" >client.out &
client=$!
await "burns out" client.out
kill -INT "$server"
wait "$server"
server=
wait "$client"
grep ", 80) with speed 600" client.out
grep "goes with the server" client.out
