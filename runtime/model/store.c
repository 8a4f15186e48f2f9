#include "model/store.h"

#include "base/folder.h"
#include "base/invariant.h"
#include "base/vector.h"

#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The version is in the file's name too, so that two releases never overwrite each other's
 * files. */
#define VERSION "1"
static const char heading[] = "yoke-rates " VERSION "\n";

enum {
    MOST_ENTRIES = 2048, /* the oldest go first */
    MOST_FILE_BYTES = 64 << 20,
    ENDING_LENGTH = sizeof "end 0123456789abcdef\n" - 1
};

typedef struct entry {
    uint64_t key;
    char label[48];
    double *values;
    size_t count;
    bool changed;
} entry;

typedef YK_VECTOR(entry) entries;

struct yk_store {
    char folder[PATH_MAX], path[PATH_MAX], temporary_path[PATH_MAX];
    locale_t plain; /* the program's locale may have a decimal comma */
    entries known;
    bool changed;
};

/* ---- Entries ---- */

static void clear(entries *list)
{
    YK_EACH(entry, each, *list)
        free(each->values);
    free(list->items);
    *list = (entries){0};
}

static entry *find(const entries *list, uint64_t key)
{
    YK_EACH(entry, each, *list)
        if (each->key == key)
            return each;
    return NULL;
}

static void take_out(entries *list, entry *gone)
{
    free(gone->values);
    memmove(gone, gone + 1, (size_t)(list->items + --list->count - gone) * sizeof *gone);
}

/* Copies the values. */
static bool append(entries *list, entry added)
{
    const double *values = added.values;
    added.values = malloc(added.count * sizeof *values + 1);
    if (added.values && YK_PUSH(*list, added) == YK_OK) {
        memcpy(added.values, values, added.count * sizeof *values);
        return true;
    }
    free(added.values);
    return false;
}

static void replace(entries *list, const entry *newer)
{
    entry *older = find(list, newer->key);
    YK_INVARIANT(list->items || (list->count == 0 && list->capacity == 0));
    if (older || list->count >= MOST_ENTRIES)
        take_out(list, older ? older : list->items);
    append(list, *newer);
}

/* ---- Reading ---- */

static char *read_whole(const char *path, size_t *length)
{
    /* Opening a pipe would otherwise wait for a writer. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat about;
    char *text = NULL;
    if (fstat(file, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= MOST_FILE_BYTES) {
        *length = (size_t)about.st_size;
        text = calloc(1, *length + 1);
    }
    if (text && read(file, text, *length) != (ssize_t)*length) {
        free(text);
        text = NULL;
    }
    close(file);
    return text;
}

static void write_ending(char ending[ENDING_LENGTH + 1], const char *body)
{
    snprintf(ending, ENDING_LENGTH + 1, "end %016" PRIx64 "\n", yk_hash_text(YK_HASH_START, body));
}

/* Checks the heading and the checksum, and cuts off the line with the checksum. */
static bool is_valid(char *text, size_t length)
{
    if (length < sizeof heading - 1 + ENDING_LENGTH ||
        strncmp(text, heading, sizeof heading - 1) != 0)
        return false;
    char found[ENDING_LENGTH], expected[ENDING_LENGTH + 1];
    memcpy(found, text + length - ENDING_LENGTH, ENDING_LENGTH);
    text[length - ENDING_LENGTH] = '\0';
    write_ending(expected, text);
    return memcmp(found, expected, ENDING_LENGTH) == 0;
}

static bool read_line(char *line, double *values, entries *list)
{
    entry found = {.key = strtoull(line, &line, 16), .values = values};
    int used = 0;
    if (sscanf(line, " %47s%n", found.label, &used) != 1)
        return false;
    for (line += used; *line; found.count++) {
        const char *start = line;
        if (found.count == YK_MOST_STORED_VALUES)
            return false;
        values[found.count] = strtod(start, &line);
        if (line == start || !isfinite(values[found.count]))
            return false;
    }
    return append(list, found);
}

static entries read_entries(const yk_store *store)
{
    entries list = {0};
    size_t length = 0;
    char *text = read_whole(store->path, &length), *rest = NULL;
    double *values = malloc(YK_MOST_STORED_VALUES * sizeof *values);
    const locale_t previous = uselocale(store->plain);
    if (text && values && is_valid(text, length))
        for (char *line = strtok_r(text + sizeof heading - 1, "\n", &rest); line;
             line = strtok_r(NULL, "\n", &rest))
            if (!read_line(line, values, &list)) {
                clear(&list);
                break;
            }
    uselocale(previous);
    free(values);
    free(text);
    return list;
}

/* ---- Writing ---- */

static char *format_entries(const yk_store *store, const entries *list)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    const locale_t previous = uselocale(store->plain);
    fputs(heading, out);
    YK_EACH(const entry, each, *list) {
        fprintf(out, "%016" PRIx64 " %s", each->key, each->label);
        for (size_t index = 0; index < each->count; index++)
            fprintf(out, " %.9g", each->values[index]);
        fputc('\n', out);
    }
    uselocale(previous);
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}

/* A reader sees either the old file or the new one. A crash may leave a partial file, which the
 * checksum reveals. */
static void write_whole(yk_store *store, const char *text)
{
    const int file = mkostemp(store->temporary_path, O_CLOEXEC);
    if (file < 0)
        return;
    char ending[ENDING_LENGTH + 1];
    write_ending(ending, text);
    const bool written = dprintf(file, "%s%s", text, ending) > 0;
    if (close(file) != 0 || !written || rename(store->temporary_path, store->path) != 0)
        unlink(store->temporary_path);
}

/* The lock keeps two processes from each dropping what the other has added. */
static void save(yk_store *store)
{
    yk_folder_make(store->folder);
    const int lock = yk_folder_lock(store->folder);
    if (lock < 0)
        return;
    entries merged = read_entries(store);
    YK_EACH(const entry, each, store->known)
        if (each->changed)
            replace(&merged, each);
    char *text = format_entries(store, &merged);
    if (text)
        write_whole(store, text);
    free(text);
    clear(&merged);
    close(lock);
}

/* ---- The store ---- */

static uint64_t fingerprint_of(const yk_machine *machine)
{
    uint64_t hash = YK_HASH_START;
    for (int index = 0; index < machine->device_count; index++) {
        const yk_device *device = &machine->devices[index];
        hash = yk_hash_text(yk_hash_integer(hash, device->info.kind), device->model);
        hash = yk_hash_integer(hash, device->info.lanes);
    }
    return hash;
}

yk_store *yk_store_open(const char *folder, const yk_machine *machine)
{
    yk_store *store = calloc(1, sizeof *store);
    if (!store)
        return NULL;
    store->plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!store->plain || snprintf(store->folder, PATH_MAX, "%s", folder) >= PATH_MAX ||
        snprintf(store->path, PATH_MAX, "%s/%016" PRIx64 ".v" VERSION, folder,
                 fingerprint_of(machine)) >= PATH_MAX ||
        snprintf(store->temporary_path, PATH_MAX, "%s.XXXXXX", store->path) >= PATH_MAX) {
        yk_store_close(store);
        return NULL;
    }
    store->known = read_entries(store);
    return store;
}

void yk_store_close(yk_store *store)
{
    if (!store)
        return;
    if (store->changed)
        save(store);
    if (store->plain)
        freelocale(store->plain);
    clear(&store->known);
    free(store);
}

const double *yk_store_find(const yk_store *store, uint64_t key, size_t *count)
{
    const entry *found = store ? find(&store->known, key) : NULL;
    *count = found ? found->count : 0;
    return found ? found->values : NULL;
}

void yk_store_put(yk_store *store, uint64_t key, const char *label, const double *values,
                  size_t count)
{
    if (!store || count > YK_MOST_STORED_VALUES)
        return;
    for (size_t index = 0; index < count; index++)
        if (!isfinite(values[index]))
            return;
    entry newer = {.key = key, .values = (double *)values, .count = count, .changed = true};
    snprintf(newer.label, sizeof newer.label, "%s", *label ? label : "_");
    for (char *at = newer.label; *at; at++)
        if (*at <= ' ' || *at > '~')
            *at = '_';
    replace(&store->known, &newer);
    store->changed = true;
}
