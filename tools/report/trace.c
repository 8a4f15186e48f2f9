#include "trace.h"

#include "base/status.h"
#include "texts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

yk_status trace_load(const char *path, trace **result)
{
    *result = NULL;
    FILE *file = fopen(path, "rb");
    if (file == NULL)
        return YK_FAIL(YK_ERROR_ARGUMENT, "cannot open %s: %s", path, strerror(errno));
    const yk_status status = trace_read(file, path, result);
    fclose(file);
    return status;
}

void trace_destroy(trace *trace)
{
    if (trace == NULL)
        return;
    texts_free(&trace->kernels);
    texts_free(&trace->texts);
    free(trace->workers);
    free(trace->loops);
    free(trace->lanes);
    free(trace->slices);
    free(trace->links);
    free(trace->order);
    free(trace);
}
