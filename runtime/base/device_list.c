#include "base/device_list.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *yk_device_kind_name(yk_device_kind kind)
{
    static const char *const names[YK_DEVICE_KINDS] = {"cpu", "opencl", "cuda"};
    return (unsigned)kind < YK_DEVICE_KINDS ? names[kind] : "unknown";
}

typedef struct word {
    const char *start;
    int length;
} word;

/* Takes the text up to one of `stops`, without the blanks around it. */
static word take_word(const char **cursor, const char *stops)
{
    const char *start = *cursor + strspn(*cursor, " ");
    size_t length = strcspn(start, stops);
    *cursor = start + length;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    return (word){start, (int)length};
}

static bool word_is(word taken, const char *text)
{
    return strlen(text) == (size_t)taken.length && !strncasecmp(taken.start, text, strlen(text));
}

static yk_status parse_count(word taken, int *count)
{
    if (word_is(taken, "all"))
        return YK_OK;
    if (taken.length < 1 || taken.length > 6 ||
        (int)strspn(taken.start, "0123456789") != taken.length)
        return YK_FAIL(YK_ERROR_ARGUMENT, "'%.*s' is not a count or 'all'", taken.length,
                       taken.start);
    *count = (int)strtol(taken.start, NULL, 10);
    return YK_OK;
}

static yk_status parse_entry(const char **cursor, yk_device_list *list, bool *seen)
{
    const word name = take_word(cursor, ":,");
    int kind = 0;
    while (kind < YK_DEVICE_KINDS && !word_is(name, yk_device_kind_name(kind)))
        kind++;
    if (kind == YK_DEVICE_KINDS)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "unknown device '%.*s'; the kinds are cpu, opencl and cuda", name.length,
                       name.start);
    if (seen[kind])
        return YK_FAIL(YK_ERROR_ARGUMENT, "%s is named twice", yk_device_kind_name(kind));
    seen[kind] = true;
    list->count[kind] = YK_ALL_OF_KIND;
    if (**cursor != ':')
        return YK_OK;
    ++*cursor;
    return parse_count(take_word(cursor, ","), &list->count[kind]);
}

yk_status yk_device_list_parse(const char *text, yk_device_list *list)
{
    *list = (yk_device_list){0};
    bool seen[YK_DEVICE_KINDS] = {false};
    const char *cursor = text;
    do {
        if (parse_entry(&cursor, list, seen) != YK_OK)
            return YK_FAIL(YK_ERROR_ARGUMENT, "devices '%s': %s", text, yk_error_message());
    } while (*cursor++ == ',');
    return YK_OK;
}
