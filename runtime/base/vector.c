#include "base/vector.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>

yk_status yk_vector_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return YK_OK;
    const size_t grown = needed + needed / 2 + 4;
    void *pointer = NULL;
    memcpy(&pointer, items, sizeof pointer);
    pointer = reallocarray(pointer, grown, item_size);
    if (!pointer)
        return YK_OUT_OF_MEMORY();
    memcpy(items, &pointer, sizeof pointer);
    *capacity = grown;
    return YK_OK;
}
