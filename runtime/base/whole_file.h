/* Reading and writing all of a file through its descriptor. */
#ifndef YOKE_BASE_WHOLE_FILE_H
#define YOKE_BASE_WHOLE_FILE_H

#include <yoke/types.h>

/* `data` is from malloc, and a zero follows its `size` bytes. */
typedef struct yk_bytes {
    char *data;
    size_t size;
} yk_bytes;

YK_BEGIN_DECLS

/* Reads a regular file, or its first `most` bytes. On failure `*bytes` is empty. */
bool yk_read_whole_file(int descriptor, size_t most, yk_bytes *bytes);
bool yk_write_whole_file(int descriptor, const void *data, size_t size);

YK_END_DECLS

#endif
