/* Saying that an array's values are dead. */
#include "api/runtime.h"
#include "api/sequences.h"
#include "base/status.h"

yk_status yk_array_discard(yk_array *array)
{
    YK_ENTER_ARRAY(array);
    if (array->acquired.count > 0)
        return YK_FAIL(YK_ERROR_STATE, "%s is acquired; release it first",
                       yk_box_format(&array->acquired.items[0]).text);
    /* A wrapped array that its owner has may be written unseen. */
    if (yk_is_recording(array->runtime) || (array->wrapped && !array->borrowed))
        return YK_OK;
    array->is_discarded = !array->wrapped || !array->distributed;
    yk_window_discard(&array->runtime->window, array);
    return YK_OK;
}
