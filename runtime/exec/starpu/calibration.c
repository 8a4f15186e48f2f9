#include "exec/starpu/calibration.h"

#include "base/folder.h"
#include "base/hash.h"
#include "base/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <starpu.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The temporary folder ---- */

/* StarPU does not notice a write that fails. Sets errno. */
static bool has_room(const char *folder)
{
    const off_t enough_bytes = 256 << 10;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/probe", folder);
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    unlink(path);
    const int error = posix_fallocate(file, 0, enough_bytes);
    close(file);
    errno = error;
    return error == 0;
}

static bool make_folder_in(yk_calibration *calibration, const char *parent)
{
    char *folder = calibration->folder;
    errno = ENAMETOOLONG;
    if (snprintf(folder, sizeof calibration->folder, "%s/yoke-starpu-XXXXXX", parent) <
            (int)sizeof calibration->folder &&
        mkdtemp(folder)) {
        if (has_room(folder))
            return true;
        rmdir(folder);
    }
    folder[0] = '\0';
    return false;
}

static yk_status make_folder(yk_calibration *calibration, char *cache)
{
    const char *temporary = yk_variable("TMPDIR", "/tmp");
    if (make_folder_in(calibration, temporary))
        return YK_OK;
    const int error = errno;
    if (make_folder_in(calibration, "/tmp"))
        return YK_OK;
    yk_folder_make(cache);
    if (*cache && make_folder_in(calibration, cache))
        return YK_OK;
    return YK_FAIL(YK_ERROR_FILE,
                   "StarPU needs a temporary folder, and none can be made in '%s': %s; set TMPDIR "
                   "to one that can be written",
                   temporary, strerror(error));
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    remove(path);
    return 0;
}

/* ---- The cache ---- */

/* Empty if the user has none. */
static void name_cache(int accelerators, char cache[PATH_MAX])
{
    const char *chosen = yk_variable("STARPU_PERF_MODEL_DIR", NULL);
    char name[32];
    snprintf(name, sizeof name, "starpu-%d", accelerators);
    if (chosen ? snprintf(cache, PATH_MAX, "%s", chosen) >= PATH_MAX : !yk_cache_path(name, cache))
        cache[0] = '\0';
}

/* StarPU's files are named by the host, and differ between its versions. */
static void name_archive(yk_archive *archive, const char *cache, const char *part)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const uint64_t hash = yk_hash_text(YK_HASH_START, yk_variable("STARPU_HOSTNAME", host));
    if (!*cache || snprintf(archive->path, PATH_MAX, "%s/%s/%016" PRIx64 "-%d.%d.yoke", cache, part,
                            hash, STARPU_MAJOR_VERSION, STARPU_MINOR_VERSION) >= PATH_MAX)
        archive->path[0] = '\0';
}

static yk_status fetch_buses(yk_calibration *calibration, char *cache)
{
    name_archive(&calibration->buses, cache, "bus");
    YK_TRY(yk_archive_unpack(&calibration->buses, calibration->folder));
    if (calibration->buses.found)
        return YK_OK;
    yk_folder_make(cache);
    calibration->lock = yk_folder_lock(cache);
    return yk_archive_unpack(&calibration->buses, calibration->folder);
}

static void unlock(yk_calibration *calibration)
{
    if (calibration->lock >= 0)
        close(calibration->lock);
    calibration->lock = -1;
}

yk_status yk_calibration_open(yk_calibration *calibration, int accelerators)
{
    char cache[PATH_MAX];
    *calibration = (yk_calibration){.lock = -1};
    name_cache(accelerators, cache);
    YK_TRY(make_folder(calibration, cache));
    const yk_status status = fetch_buses(calibration, cache);
    if (status != YK_OK)
        yk_calibration_close(calibration);
    return status;
}

void yk_calibration_keep_buses(yk_calibration *calibration)
{
    yk_archive_pack(&calibration->buses, calibration->folder, "bus");
    unlock(calibration);
}

void yk_calibration_close(yk_calibration *calibration)
{
    if (!calibration->folder[0])
        return;
    unlock(calibration);
    nftw(calibration->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    calibration->folder[0] = '\0';
}
