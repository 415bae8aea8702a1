# Linux on 64-bit Arm, with Debian's cross compiler. Programs run under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER NOTFOUND)
set(CMAKE_FIND_ROOT_PATH /usr/aarch64-linux-gnu)
include(${CMAKE_CURRENT_LIST_DIR}/ignore_host.cmake)

# With GLib's slice allocator, qemu is known to hang now and then in a forked child.
set(CMAKE_CROSSCOMPILING_EMULATOR env G_SLICE=always-malloc HATCHERY_UNDER_QEMU=1
    qemu-aarch64 -L /usr/aarch64-linux-gnu)
