#include "plan/array.h"

#include "base/status.h"
#include "region/periodic.h"

#include <stdlib.h>

yk_status yk_array_new(yk_type type, const yk_view *host, yk_array **array)
{
    yk_array *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->info.type = type;
    made->info.shape.rank = host->box.rank;
    for (int axis = 0; axis < host->box.rank; axis++)
        made->info.shape.extent[axis] = host->box.axis[axis].end;
    if (yk_piece_create(YK_HOST, host, 0, &made->pieces[YK_HOST]) != YK_OK ||
        yk_region_map_add(&made->holders, &host->box, yk_memory_bit(YK_HOST)) != YK_OK) {
        yk_array_free(made);
        return YK_ERROR_MEMORY;
    }
    *array = made;
    return YK_OK;
}

void yk_array_free(yk_array *array)
{
    if (!array)
        return;
    for (int memory = 0; memory < YK_MAX_MEMORIES; memory++)
        yk_piece_destroy(array->pieces[memory]);
    YK_EACH(yk_piece *, piece, array->roaming)
        yk_piece_destroy(*piece);
    free(array->roaming.items);
    free(array->holders.items);
    free(array->acquired.items);
    free(array->allocation);
    free(array);
}

yk_status yk_array_make_periodic(yk_array *array, int axis)
{
    YK_TRY(YK_RESERVE(array->holders, array->holders.count + YK_MAX_REMAINDERS));
    const yk_box before = yk_array_reach(&array->info);
    array->info.periodic[axis] = true;
    const yk_box after = yk_array_reach(&array->info);
    yk_box margins[YK_MAX_REMAINDERS];
    const int count = yk_box_subtract(&after, &before, margins);
    for (int margin = 0; margin < count; margin++)
        YK_TRY(yk_region_map_add(&array->holders, &margins[margin], 0));
    return YK_OK;
}

int64_t yk_array_piece_bytes(const yk_array *array, const yk_box *box)
{
    return yk_saturating_sum(array->stagger, yk_array_info_bytes(&array->info, box));
}

static yk_status outdate_images(yk_array *array, const yk_piece *piece, const yk_box *written)
{
    for (yk_image image = yk_images_of(&piece->view.box, &array->info.shape);
         yk_image_next(&image);) {
        const yk_box outdated = yk_box_shifted(written, image.shift, 1);
        if (image.shifted)
            YK_TRY(yk_region_map_update(&array->holders, &outdated, 0, 0));
    }
    return YK_OK;
}

yk_status yk_array_mark_written(yk_array *array, int memory, const yk_box *box)
{
    array->known_sorted = false;
    for (int other = YK_HOST + 1; other < YK_MAX_MEMORIES; other++)
        if (array->pieces[other])
            YK_TRY(outdate_images(array, array->pieces[other], box));
    return yk_region_map_update(&array->holders, box, 0, yk_memory_bit(memory));
}
