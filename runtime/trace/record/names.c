#include "trace/record/names.h"

#include "base/hash.h"
#include "base/status.h"
#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

yk_caption yk_caption_of(const char *text)
{
    yk_caption name;
    size_t used = 0;
    while (*text && used + 5 < sizeof name.text) {
        uint32_t code = 0;
        const size_t length = yk_utf8_decode(text, &code);
        if (length == 0) {
            name.text[used++] = '?';
        } else if (!yk_is_space_or_control(code)) {
            memcpy(name.text + used, text, length);
            used += length;
        } else if (used > 0) {
            name.text[used++] = ' ';
        }
        text += length > 0 ? length : 1;
    }
    while (used > 0 && name.text[used - 1] == ' ')
        used--;
    name.text[used] = '\0';
    return used > 0 ? name : (yk_caption){"(unnamed)"};
}

static uint16_t *find_slot(yk_names *names, const char *text)
{
    const size_t count = sizeof names->slots / sizeof *names->slots;
    size_t slot = yk_hash_text(YK_HASH_START, text) % count;
    while (names->slots[slot] && strcmp(names->texts.items[names->slots[slot] - 1], text) != 0)
        slot = (slot + 1) % count;
    return &names->slots[slot];
}

yk_status yk_names_find(yk_names *names, const char *text, int *number)
{
    uint16_t *slot = find_slot(names, text);
    if (!*slot && names->texts.count >= YK_MOST_NAMES) {
        text = "others";
        slot = find_slot(names, text);
    }
    if (!*slot) {
        YK_TRY(YK_RESERVE(names->texts, names->texts.count + 1));
        char *copy = strdup(text);
        if (!copy)
            return YK_OUT_OF_MEMORY();
        names->texts.items[names->texts.count++] = copy;
        *slot = (uint16_t)names->texts.count;
    }
    *number = *slot;
    return YK_OK;
}

void yk_names_clear(yk_names *names)
{
    YK_EACH(char *, text, names->texts)
        free(*text);
    free(names->texts.items);
}

yk_colour yk_colour_of(int number)
{
    static const yk_colour colours[] = {{86, 156, 230},  {80, 190, 130},  {204, 121, 167},
                                        {235, 215, 80},  {150, 130, 220}, {90, 205, 210},
                                        {170, 200, 100}, {190, 150, 120}};
    return colours[(size_t)(number - 1) % (sizeof colours / sizeof *colours)];
}
