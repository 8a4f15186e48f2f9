/* The system's compilers, and what else decides the code that they make. */
#ifndef YOKE_BACKEND_CPU_TOOLCHAIN_H
#define YOKE_BACKEND_CPU_TOOLCHAIN_H

#include "backend/cpu/c_compiler.h"

#include <limits.h>

enum {
    YK_PROCESSOR_TEXT_SIZE = 8192
};

typedef struct yk_tool {
    char *path;     /* NULL if the system has none */
    char *identity; /* for the kernel cache's key */
    bool has_hung;
} yk_tool;

typedef struct yk_toolchain {
    /* As they were at the start, since the program may change its environment and directory. */
    char **environment;
    char named[PATH_MAX]; /* YOKE_COMPILER */
    char temporary_folder[PATH_MAX];

    bool has_searched;
    yk_tool tools[YK_COMPILER_FAMILIES][2]; /* for C and for C++ */
} yk_toolchain;

/* Close it whether or not this fails. Errors: MEMORY. */
yk_status yk_toolchain_open(yk_toolchain *toolchain);
void yk_toolchain_close(yk_toolchain *toolchain);

/* Returns NULL if there is none. The first call searches PATH, and runs nothing. */
yk_tool *yk_toolchain_find(yk_toolchain *toolchain, yk_compiler_family family, bool is_cpp);

/* The model and the features, which `-march=native` stands for. Returns false if they are unknown,
 * or if the program runs under an emulator that lacks some of them. */
bool yk_describe_processor(char text[YK_PROCESSOR_TEXT_SIZE]);

#endif
