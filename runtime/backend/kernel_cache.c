#include "backend/kernel_cache.h"

#include "base/atomic_file.h"
#include "base/folder.h"
#include "base/hash.h"
#include "base/variables.h"
#include "base/vector.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOCK_FILE "locks"

enum {
    DEFAULT_BYTES = 256 << 20,
    KEY_PARTS = 4,
    NAME_LENGTH = 16,
    /* An entry's time says when it was last used, to within this. */
    TOUCH_SECONDS = 3600,
    /* The folder is measured whenever a process has added this fraction of the limit. */
    TRIMS_PER_LIMIT = 16,
    MUTEXES = 64,
    LOCK_ATTEMPTS = 1000,
    MICROSECONDS_BETWEEN_ATTEMPTS = 10000
};

/* It follows the code and the key's parts, so that tools such as objdump can read an entry. */
typedef struct trailer {
    uint64_t code_size;
    uint64_t checksum;
} trailer;

typedef struct key_parts {
    const char *items[KEY_PARTS];
    size_t size; /* with a zero after each */
} key_parts;

/* ---- Keys ---- */

static key_parts parts_of(const yk_cache_key *key)
{
    key_parts parts = {{key->text, key->flags, key->compiler, key->hardware}, 0};
    for (int index = 0; index < KEY_PARTS; index++)
        parts.size += strlen(parts.items[index]) + 1;
    return parts;
}

uint64_t yk_cache_key_hash(const yk_cache_key *key)
{
    const key_parts parts = parts_of(key);
    uint64_t hash = YK_HASH_START;
    for (int index = 0; index < KEY_PARTS; index++)
        hash = yk_hash_text(hash, parts.items[index]);
    return hash;
}

static uint64_t checksum_of(const char *code, size_t size)
{
    uint64_t hash = YK_HASH_START;
    for (size_t index = 0; index < size; index++)
        hash = yk_hash_byte(hash, (unsigned char)code[index]);
    return hash;
}

static bool find_path(const yk_kernel_cache *cache, const yk_cache_key *key, char path[PATH_MAX])
{
    return cache->folder[0] && snprintf(path, PATH_MAX, "%s/%0*" PRIx64, cache->folder, NAME_LENGTH,
                                        yk_cache_key_hash(key)) < PATH_MAX;
}

/* ---- The folder ---- */

yk_status yk_kernel_cache_read_limit(int64_t *most_bytes)
{
    *most_bytes = DEFAULT_BYTES;
    return yk_variable_integer("YOKE_KERNEL_CACHE_BYTES", 0, INT64_MAX / 2, most_bytes);
}

void yk_kernel_cache_open(yk_kernel_cache *cache)
{
    char path[PATH_MAX], here[PATH_MAX] = "";
    *cache = (yk_kernel_cache){.lock_file = -1};
    if (getauxval(AT_SECURE) || yk_kernel_cache_read_limit(&cache->most_bytes) != YK_OK ||
        cache->most_bytes == 0 || !yk_cache_path("kernels", path) ||
        (path[0] != '/' && !getcwd(here, sizeof here)))
        return;
    if (snprintf(cache->folder, PATH_MAX, "%s%s%s", here, here[0] ? "/" : "", path) >= PATH_MAX)
        cache->folder[0] = '\0';
}

void yk_kernel_cache_close(yk_kernel_cache *cache)
{
    if (cache->lock_file >= 0)
        close(cache->lock_file);
    if (cache->held)
        pthread_mutex_unlock(cache->held);
    cache->lock_file = -1;
    cache->held = NULL;
}

static bool is_private(const struct stat *file)
{
    return file->st_uid == geteuid() && (file->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static bool has_private_folder(const yk_kernel_cache *cache)
{
    struct stat folder;
    return stat(cache->folder, &folder) == 0 && S_ISDIR(folder.st_mode) && is_private(&folder);
}

static bool make_private_folder(const yk_kernel_cache *cache)
{
    if (has_private_folder(cache))
        return true;
    char folder[PATH_MAX];
    memcpy(folder, cache->folder, sizeof folder);
    yk_folder_make(folder);
    return has_private_folder(cache);
}

bool yk_kernel_cache_is_writable(const yk_kernel_cache *cache)
{
    return make_private_folder(cache) && access(cache->folder, W_OK) == 0;
}

/* ---- Loading ---- */

/* Cuts a whole entry down to its code. */
static bool take_code(yk_bytes *entry, const yk_cache_key *key)
{
    const key_parts parts = parts_of(key);
    trailer end;
    if (entry->size < parts.size + sizeof end)
        return false;
    memcpy(&end, entry->data + entry->size - sizeof end, sizeof end);
    entry->size -= parts.size + sizeof end;
    if (end.code_size != entry->size || end.checksum != checksum_of(entry->data, entry->size))
        return false;
    const char *stored = entry->data + entry->size;
    for (int index = 0; index < KEY_PARTS; index++) {
        const size_t size = strlen(parts.items[index]) + 1;
        if (memcmp(stored, parts.items[index], size) != 0)
            return false;
        stored += size;
    }
    entry->data[entry->size] = '\0';
    return true;
}

bool yk_kernel_cache_load(const yk_kernel_cache *cache, const yk_cache_key *key, yk_bytes *code)
{
    char path[PATH_MAX];
    *code = (yk_bytes){0};
    if (!find_path(cache, key, path) || !has_private_folder(cache))
        return false;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct stat file;
    const bool is_sound = fstat(descriptor, &file) == 0 && is_private(&file) &&
                          yk_read_whole_file(descriptor, (size_t)cache->most_bytes, code) &&
                          take_code(code, key);
    if (is_sound && time(NULL) - file.st_mtime > TOUCH_SECONDS)
        futimens(descriptor, NULL);
    close(descriptor);
    if (!is_sound) {
        free(code->data);
        *code = (yk_bytes){0};
    }
    return is_sound;
}

/* ---- The bound on its size ---- */

typedef struct listed_entry {
    char name[NAME_LENGTH + 1];
    time_t used;
    int64_t bytes;
} listed_entry;

static int newest_first(const void *one, const void *other)
{
    const time_t a = ((const listed_entry *)one)->used, b = ((const listed_entry *)other)->used;
    return (a < b) - (a > b);
}

static bool is_entry_name(const char *name)
{
    return strlen(name) == NAME_LENGTH && strspn(name, "0123456789abcdef") == NAME_LENGTH;
}

static void trim(const yk_kernel_cache *cache, int64_t most_bytes)
{
    DIR *folder = opendir(cache->folder);
    if (!folder)
        return;
    YK_VECTOR(listed_entry) entries = {0};
    for (const struct dirent *found; (found = readdir(folder));) {
        struct stat file;
        if (!is_entry_name(found->d_name) ||
            fstatat(dirfd(folder), found->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        listed_entry entry = {.used = file.st_mtime, .bytes = file.st_size};
        memcpy(entry.name, found->d_name, NAME_LENGTH);
        if (YK_PUSH(entries, entry) != YK_OK)
            break;
    }
    if (entries.count > 0)
        qsort(entries.items, entries.count, sizeof *entries.items, newest_first);
    YK_EACH(listed_entry, entry, entries) {
        most_bytes -= entry->bytes;
        if (most_bytes < 0)
            unlinkat(dirfd(folder), entry->name, 0);
    }
    free(entries.items);
    closedir(folder);
}

/* Leaves room for this entry, and for what the process may add before it measures again. */
static void make_room(const yk_kernel_cache *cache, int64_t bytes)
{
    static _Atomic int64_t room;
    const int64_t step = cache->most_bytes / TRIMS_PER_LIMIT,
                  left = atomic_fetch_sub(&room, bytes) - bytes;
    if (left >= 0 && left <= step)
        return;
    room = step;
    trim(cache, cache->most_bytes - bytes - step);
}

/* ---- Storing ---- */

/* Writing past this limit would raise SIGXFSZ. */
static bool may_write(size_t bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

void yk_kernel_cache_store(const yk_kernel_cache *cache, const yk_cache_key *key, const void *code,
                           size_t size)
{
    const key_parts parts = parts_of(key);
    const trailer end = {size, checksum_of(code, size)};
    const size_t bytes = size + parts.size + sizeof end;
    char path[PATH_MAX];
    if (!find_path(cache, key, path) || bytes > (size_t)cache->most_bytes || !may_write(bytes) ||
        !yk_kernel_cache_is_writable(cache))
        return;
    make_room(cache, (int64_t)bytes);
    /* Whatever is there would pass on its owner and permissions, or be followed as a link. */
    struct stat old;
    if (lstat(path, &old) == 0 &&
        !(S_ISREG(old.st_mode) && is_private(&old) && (old.st_mode & S_IWUSR)) && remove(path) != 0)
        return;
    yk_atomic_file file;
    if (!yk_atomic_file_open(&file, path))
        return;
    fchmod(fileno(file.stream), S_IRUSR | S_IWUSR);
    fwrite(code, 1, size, file.stream);
    for (int index = 0; index < KEY_PARTS; index++)
        fwrite(parts.items[index], 1, strlen(parts.items[index]) + 1, file.stream);
    fwrite(&end, 1, sizeof end, file.stream);
    yk_atomic_files_commit(&file, 1);
    yk_atomic_file_close(&file);
}

/* ---- Locks: one byte of an empty file for each key. A forked child inherits none ---- */

static int set_lock(const yk_kernel_cache *cache, uint64_t hash, short type)
{
    struct flock lock = {
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)(hash % INT32_MAX), .l_len = 1};
    return fcntl(cache->lock_file, F_SETLK, &lock);
}

bool yk_kernel_cache_try_lock(yk_kernel_cache *cache, uint64_t hash)
{
    char path[PATH_MAX];
    if (cache->lock_file < 0 && make_private_folder(cache) &&
        snprintf(path, sizeof path, "%s/" LOCK_FILE, cache->folder) < PATH_MAX)
        cache->lock_file =
            open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
    return cache->lock_file < 0 || set_lock(cache, hash, F_WRLCK) == 0 ||
           (errno != EAGAIN && errno != EACCES);
}

void yk_kernel_cache_unlock(const yk_kernel_cache *cache, uint64_t hash)
{
    if (cache->lock_file >= 0)
        set_lock(cache, hash, F_UNLCK);
}

/* A file's lock does not keep a process's own threads apart. Keys that share a mutex only wait. */
static pthread_mutex_t mutexes[MUTEXES];

static void make_mutexes(void)
{
    for (int index = 0; index < MUTEXES; index++)
        pthread_mutex_init(&mutexes[index], NULL);
}

static void lock_out_threads(yk_kernel_cache *cache, uint64_t hash)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_mutexes);
    pthread_mutex_lock(cache->held = &mutexes[hash % MUTEXES]);
}

bool yk_kernel_cache_load_or_lock(yk_kernel_cache *cache, const yk_cache_key *key, yk_bytes *code)
{
    if (yk_kernel_cache_load(cache, key, code))
        return true;
    if (!yk_kernel_cache_is_writable(cache))
        return false;
    const uint64_t hash = yk_cache_key_hash(key);
    lock_out_threads(cache, hash);
    int waits = 0;
    for (; waits < LOCK_ATTEMPTS && !yk_kernel_cache_try_lock(cache, hash); waits++)
        usleep(MICROSECONDS_BETWEEN_ATTEMPTS);
    const bool is_loaded = yk_kernel_cache_load(cache, key, code);
    if (is_loaded || waits > 0)
        yk_kernel_cache_unlock(cache, hash);
    return is_loaded;
}
