/* A comparison's results as one HTML file that needs no other, and no script. */
#ifndef YOKE_TOOLS_COMPARE_PAGE_H
#define YOKE_TOOLS_COMPARE_PAGE_H

#include <jansson.h>
#include <yoke/types.h>

yk_status page_save(const char *path, const json_t *results, size_t group_size);

#endif
