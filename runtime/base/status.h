/* Failing with a message; see yk_fail. */
#ifndef YOKE_BASE_STATUS_H
#define YOKE_BASE_STATUS_H

#include <yoke/types.h>

/* Long enough for the start of a compiler's log. */
enum {
    YK_MESSAGE_SIZE = 4096
};

/* yk_fail with its result in plain sight, so that compilers and analysers know the path failed. */
#define YK_FAIL(status, ...) (yk_fail(status, __VA_ARGS__), (status))

#define YK_OUT_OF_MEMORY() YK_FAIL(YK_ERROR_MEMORY, "out of host memory")

#endif
