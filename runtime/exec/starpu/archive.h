/* A tree of text files, kept as one file with a checksum: it is there whole, or not at all. */
#ifndef YOKE_EXEC_STARPU_ARCHIVE_H
#define YOKE_EXEC_STARPU_ARCHIVE_H

#include <limits.h>
#include <yoke/types.h>

typedef struct yk_archive {
    char path[PATH_MAX]; /* empty if there is nowhere to keep it */
    bool found;          /* and sound */
    uint64_t checksum;
} yk_archive;

/* Writes its files under `root`, if it is found. Fails only if they cannot all be written. */
yk_status yk_archive_unpack(yk_archive *archive, const char *root);
/* Replaces it by the files in the folder `part` of `root`, if they differ and it can. */
void yk_archive_pack(yk_archive *archive, const char *root, const char *part);

#endif
