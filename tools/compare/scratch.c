#include "compare/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

yk_status scratch_create(scratch *scratch)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const bool has_cache = cache != NULL && *cache != '\0';
    scratch->folder[0] = '\0';
    if ((!has_cache && (home == NULL || *home == '\0')) ||
        snprintf(scratch->cache, sizeof scratch->cache, "%s%s/yoke", has_cache ? cache : home,
                 has_cache ? "" : "/.cache") >= (int)sizeof scratch->cache)
        return yk_fail(YK_ERROR_DEVICE, "compare needs a folder to work in; set XDG_CACHE_HOME");
    make_folders(scratch->cache);
    snprintf(scratch->folder, sizeof scratch->folder, "%s/compare-XXXXXX", scratch->cache);
    if (mkdtemp(scratch->folder) != NULL)
        return YK_OK;
    scratch->folder[0] = '\0';
    return yk_fail(YK_ERROR_DEVICE,
                   "compare cannot work in '%s': %s; set XDG_CACHE_HOME to a folder that can be "
                   "written",
                   scratch->cache, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    remove(path);
    return 0;
}

void scratch_remove(const scratch *scratch)
{
    if (scratch->folder[0] != '\0')
        nftw(scratch->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
