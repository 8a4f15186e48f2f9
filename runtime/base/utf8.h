/* Reading text that may not be valid UTF-8. */
#ifndef YOKE_BASE_UTF8_H
#define YOKE_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the length in bytes of the first character of `text`, or 0 if it is not valid UTF-8. */
static inline size_t yk_utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    const size_t length = *code >= 0xf0 ? 4 : 2 + (*code >= 0xe0);
    if (*code < 0xc0 || *code >= 0xf8)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t index = 1; index < length; index++) {
        if ((bytes[index] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[index] & 0x3fU);
    }
    /* XML, and so SVG, has neither U+FFFE nor U+FFFF. */
    const bool forbidden = (*code >= 0xd800 && *code < 0xe000) || (*code | 1) == 0xffff;
    return *code >= least[length] && *code <= 0x10ffff && !forbidden ? length : 0;
}

/* A blank, a control character or the end of a line. */
static inline bool yk_is_space_or_control(uint32_t code)
{
    return code <= ' ' || (code >= 0x7f && code <= 0xa0) || code == 0x2028 || code == 0x2029;
}

#endif
