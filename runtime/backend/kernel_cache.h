/* The disk cache of built kernels: libraries for cores, OpenCL's binaries and CUDA's images.
 *
 * An entry is a file that holds the code, the whole key and a checksum. It is loaded only if all
 * three agree, and if it and its folder belong to the user and nobody else may write them. Nothing
 * here fails: a cache that cannot be used has no entries, and takes none. */
#ifndef YOKE_BACKEND_KERNEL_CACHE_H
#define YOKE_BACKEND_KERNEL_CACHE_H

#include "base/whole_file.h"

#include <limits.h>
#include <pthread.h>

YK_BEGIN_DECLS

/* For one thread at a time. */
typedef struct yk_kernel_cache {
    char folder[PATH_MAX]; /* empty if there is none */
    int64_t most_bytes;    /* beyond this, the entries that were used longest ago go */
    int lock_file;
    pthread_mutex_t *held; /* against this process's other threads, or NULL */
} yk_kernel_cache;

/* The texts are borrowed. */
typedef struct yk_cache_key {
    const char *text, *flags, *compiler, *hardware;
} yk_cache_key;

/* Reads YOKE_KERNEL_CACHE_BYTES. Errors: ARGUMENT. */
yk_status yk_kernel_cache_read_limit(int64_t *most_bytes);

/* Opening reads the environment, and touches no file. */
void yk_kernel_cache_open(yk_kernel_cache *cache);
void yk_kernel_cache_close(yk_kernel_cache *cache);

/* It makes the folder, if need be. */
bool yk_kernel_cache_is_writable(const yk_kernel_cache *cache);

/* The caller frees `code->data`. */
bool yk_kernel_cache_load(const yk_kernel_cache *cache, const yk_cache_key *key, yk_bytes *code);
void yk_kernel_cache_store(const yk_kernel_cache *cache, const yk_cache_key *key, const void *code,
                           size_t size);

uint64_t yk_cache_key_hash(const yk_cache_key *key);

/* Keeps processes from building the same entry at once; `hash` is its key's. Returns false only if
 * another process holds the lock, which the system releases if that process dies. One that has
 * waited and still misses builds without the lock, or else all would build one after another. */
bool yk_kernel_cache_try_lock(yk_kernel_cache *cache, uint64_t hash);
void yk_kernel_cache_unlock(const yk_kernel_cache *cache, uint64_t hash);

/* Loads an entry, waiting for another thread that is building it, or some seconds for another
 * process. After a miss the caller builds and stores it, and then closes the cache, which releases
 * the locks. */
bool yk_kernel_cache_load_or_lock(yk_kernel_cache *cache, const yk_cache_key *key, yk_bytes *code);

YK_END_DECLS

#endif
