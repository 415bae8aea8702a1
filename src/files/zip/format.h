/* The numbers of the zip format, from PKWARE's APPNOTE, that the reader and the writer share. */
#ifndef HTCH_FILES_ZIP_FORMAT_H
#define HTCH_FILES_ZIP_FORMAT_H

/* Signatures, as little-endian numbers. */
#define ZIP_LOCAL_HEADER 0x04034B50U
#define ZIP_DIRECTORY_RECORD 0x02014B50U
#define ZIP_DESCRIPTOR 0x08074B50U /* also the start of a split archive */
#define ZIP_END 0x06054B50U
#define ZIP64_END 0x06064B50U
#define ZIP64_LOCATOR 0x07064B50U

/* Sizes, without the names, fields and comments that follow. */
#define ZIP_LOCAL_HEADER_SIZE 30U
#define ZIP_DIRECTORY_RECORD_SIZE 46U
#define ZIP_END_SIZE 22U
#define ZIP64_END_SIZE 56U
#define ZIP64_LOCATOR_SIZE 20U

#define ZIP_STORED 0U
#define ZIP_DEFLATED 8U

#define ZIP_FLAG_ENCRYPTED 0x0001U
#define ZIP_FLAG_UTF8 0x0800U

#define ZIP_FIELD_ZIP64 0x0001U
#define ZIP_FIELD_UNICODE_PATH 0x7075U

#define ZIP_HOST_UNIX 3U
#define ZIP_HOST_MACOS 19U

#define ZIP_MODE_KIND 0170000U
#define ZIP_MODE_FILE 0100000U
#define ZIP_MODE_FOLDER 0040000U
#define ZIP_MODE_LINK 0120000U

#endif
