# Sets HATCHERY_MODULES (pkg-config names), HATCHERY_FEATURES (HATCHERY_HAS_* macros) and
# HATCHERY_LIBRARIES (what to link).
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

set(HATCHERY_MODULES libuv physfs libdeflate libutf8proc libjpeg libwebp)
set(HATCHERY_FEATURES "")

macro(hatchery_use_if_found feature module)
    if(HATCHERY_WITH_${feature})
        pkg_check_modules(HATCHERY_${feature} ${module})
        if(HATCHERY_${feature}_FOUND)
            list(APPEND HATCHERY_MODULES ${module})
            list(APPEND HATCHERY_FEATURES HATCHERY_HAS_${feature})
        endif()
    endif()
endmacro()

hatchery_use_if_found(EXPAT expat)
hatchery_use_if_found(LZ4 liblz4)

pkg_check_modules(HATCHERY_DEPS REQUIRED IMPORTED_TARGET GLOBAL ${HATCHERY_MODULES})
set(HATCHERY_LIBRARIES PkgConfig::HATCHERY_DEPS Threads::Threads $<$<BOOL:${UNIX}>:m>)

# stb_image is compiled in, privately, so only its header is wanted.
pkg_check_modules(HATCHERY_STB QUIET stb)
find_path(HATCHERY_STB_DIR stb_image.h
    HINTS ${HATCHERY_STB_INCLUDE_DIRS} PATH_SUFFIXES stb REQUIRED)
