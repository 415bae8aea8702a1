# The libraries that the build needs, and the version of each that it can build by itself.
#
#   TITLE    the name in messages
#   MODULE   the name for pkg-config
#   OLDEST   the oldest version that is taken from the system
#   VERSION  the pinned version, which stands for @ in URL and DEBIAN
#   URL      its makers' archive
#   DEBIAN   the same sources in Debian's pool, where tools/cross gets them
#   FILES    the files and folders that are used, LICENSES among them
#   SHA256   the hash of those files, as Sources.cmake computes it
function(hatchery_pin name)
    cmake_parse_arguments(pin "" "TITLE;MODULE;OLDEST;VERSION;URL;DEBIAN;SHA256" "FILES;LICENSES"
        ${ARGN})
    string(REPLACE @ ${pin_VERSION} pin_URL ${pin_URL})
    string(REPLACE @ ${pin_VERSION} pin_DEBIAN ${pin_DEBIAN})
    list(APPEND pin_FILES ${pin_LICENSES})
    foreach(key IN ITEMS TITLE MODULE OLDEST VERSION URL DEBIAN SHA256 FILES LICENSES)
        set(HATCHERY_PIN_${name}_${key} ${pin_${key}} PARENT_SCOPE)
    endforeach()
    set(HATCHERY_PINS ${HATCHERY_PINS} ${name} PARENT_SCOPE)
endfunction()

hatchery_pin(libuv TITLE libuv MODULE libuv OLDEST 1.44 VERSION 1.50.0
    URL https://github.com/libuv/libuv/archive/refs/tags/v@.tar.gz
    DEBIAN libu/libuv1/libuv1_@.orig.tar.gz
    FILES CMakeLists.txt configure.ac include libuv-static.pc.in libuv.pc.in src
    LICENSES LICENSE LICENSE-extra
    SHA256 e9f8cc3dd736fe63dba87a7da64fb84410588e706e87409bd2d348dbc34bb99d)

# PhysicsFS 3.2.0, in the copy that this release of the LOVE engine carries. That copy lacks
# its licence, which is physfs-license.txt here.
hatchery_pin(physfs TITLE PhysicsFS MODULE physfs OLDEST 3.0 VERSION 11.5
    URL https://github.com/love2d/love/archive/refs/tags/@.tar.gz
    DEBIAN l/love/love_@.orig.tar.gz
    FILES src/libraries/physfs
    SHA256 d6be1c6dd1a303bed92bf7bd58d1219671c5154905a569c00cd9b3d488f139ee)

hatchery_pin(libdeflate TITLE libdeflate MODULE libdeflate OLDEST 1.8 VERSION 1.23
    URL https://github.com/ebiggers/libdeflate/archive/refs/tags/v@.tar.gz
    DEBIAN libd/libdeflate/libdeflate_@.orig.tar.gz
    FILES common_defs.h lib libdeflate.h
    LICENSES COPYING
    SHA256 29a549e95f2682f3913839ee504e0ec1d1d7747aba321b28da7e24021021cb02)

# Its pkg-config file gives the version of its binary interface, which lags that of the release.
hatchery_pin(utf8proc TITLE utf8proc MODULE libutf8proc OLDEST 2.4 VERSION 2.9.0
    URL https://github.com/JuliaStrings/utf8proc/archive/refs/tags/v@.tar.gz
    DEBIAN u/utf8proc/utf8proc_@.orig.tar.gz
    FILES utf8proc.c utf8proc.h utf8proc_data.c
    LICENSES LICENSE.md
    SHA256 25438c58399d34b30194a4713c49a243e05b7e1f684a3ea8c5d9023817f8b0f5)

hatchery_pin(libjpeg TITLE libjpeg-turbo MODULE libjpeg OLDEST 2.0 VERSION 2.1.5
    URL https://github.com/libjpeg-turbo/libjpeg-turbo/archive/refs/tags/@.tar.gz
    DEBIAN libj/libjpeg-turbo/libjpeg-turbo_@.orig.tar.gz
    FILES *.c *.h *.in CMakeLists.txt cmakescripts md5 release simd win
    LICENSES LICENSE.md README.ijg
    SHA256 92c10f66d3d9dd29d1d147406186befc44eb71ba50175a5590a8fb55b00180a0)

hatchery_pin(libwebp TITLE libwebp MODULE libwebp OLDEST 1.0 VERSION 1.5.0
    URL https://storage.googleapis.com/downloads.webmproject.org/releases/webp/libwebp-@.tar.gz
    DEBIAN libw/libwebp/libwebp_@.orig.tar.gz
    FILES sharpyuv src
    LICENSES COPYING PATENTS
    SHA256 a6ae41fde559e8d1b2eabddb59b83ffed27816304b365dac1ee83ce1a93fe711)

hatchery_pin(stb TITLE stb_image OLDEST 2.27 VERSION 5c20573
    URL https://github.com/nothings/stb/archive/@.tar.gz
    DEBIAN libs/libstb/libstb_0.0~git20241109.@+ds.orig.tar.xz
    FILES stb_image.h stb_image_write.h
    LICENSES LICENSE
    SHA256 a8fe076980d87e46ac5b3e785092fd9270083e72b4ab7983b3aacebbd30774de)

hatchery_pin(expat TITLE Expat MODULE expat OLDEST 2.2 VERSION 2.8.3
    URL https://github.com/libexpat/libexpat/archive/refs/tags/R_2_8_3.tar.gz
    DEBIAN e/expat/expat_@.orig.tar.gz
    FILES expat/lib/*.c expat/lib/*.h
    LICENSES expat/COPYING
    SHA256 39c67bf7dbe6ebfc98f5ba43b674789f1100157ab6f0f11b59360658fead8b54)

hatchery_pin(lz4 TITLE LZ4 MODULE liblz4 OLDEST 1.9 VERSION 1.10.0
    URL https://github.com/lz4/lz4/archive/refs/tags/v@.tar.gz
    DEBIAN l/lz4/lz4_@.orig.tar.gz
    FILES lib/lz4.c lib/lz4.h lib/lz4hc.c lib/lz4hc.h
    LICENSES lib/LICENSE
    SHA256 40d1f2dd917ab5d4256e593ceb8890c6a21f0c9e642767b1587e1b631adecac8)

# Only tests and examples use the rest.
hatchery_pin(check TITLE Check MODULE check OLDEST 0.15 VERSION 0.15.2
    URL https://github.com/libcheck/check/archive/refs/tags/@.tar.gz
    DEBIAN c/check/check_@.orig.tar.gz
    FILES CMakeLists.txt check.pc.in checkmk cmake configure.ac lib src
    LICENSES COPYING.LESSER
    SHA256 c654167df705819d7c47ac9d152f5f7d64f17224925f3bb691169fb0bee3e831)

hatchery_pin(jansson TITLE Jansson MODULE jansson OLDEST 2.13 VERSION 2.14
    URL https://github.com/akheron/jansson/archive/refs/tags/v@.tar.gz
    DEBIAN j/jansson/jansson_@.orig.tar.gz
    FILES src
    LICENSES LICENSE
    SHA256 4b36d4dd79700d255f83bc6e82a4e6335186c9fb707b63fb9e9c470b8d359d0a)

hatchery_pin(enet TITLE ENet MODULE libenet OLDEST 1.3 VERSION 1.3.18
    URL https://github.com/lsalzman/enet/archive/refs/tags/v@.tar.gz
    DEBIAN e/enet/enet_@+ds.orig.tar.xz
    FILES *.c include
    LICENSES LICENSE
    SHA256 a1f47e44b5af2ab7a8c9d1da9b900697c7a5a3e44e58bd35ee07839edfd32b93)
