#include "trace/formats/format.h"

#include <string.h>

yk_colour yk_category_colour(yk_category category)
{
    switch (category) {
    case YK_SLICE_COPY:
    case YK_SLICE_TRANSFER:
    case YK_SLICE_MOVE:
        return (yk_colour){240, 140, 40};
    case YK_SLICE_WAIT:
        return (yk_colour){200, 200, 200};
    case YK_SLICE_BUILD:
    case YK_SLICE_ALLOCATE:
    case YK_SLICE_COMBINE:
        return (yk_colour){215, 60, 50};
    default:
        return yk_colour_of(1);
    }
}

char *yk_decimal_before(char *end, int64_t value, int decimals)
{
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    for (int place = 0; place < decimals; place++, rest /= 10)
        *--end = (char)('0' + rest % 10);
    if (decimals > 0)
        *--end = '.';
    do
        *--end = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (value < 0)
        *--end = '-';
    return end;
}

yk_decimal yk_decimal_of(int64_t value, int decimals)
{
    yk_decimal made;
    char *const end = made.text + sizeof made.text - 1;
    *end = '\0';
    const char *start = yk_decimal_before(end, value, decimals);
    memmove(made.text, start, (size_t)(end + 1 - start));
    return made;
}
