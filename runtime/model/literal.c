#include "model/literal.h"

#include "model/token.h"

#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

size_t yk_literal_length(const char *text)
{
    if (!is_digit(text[*text == '.']))
        return 0;
    const char *at = text + 1;
    while (yk_is_word_character(*at) || *at == '.' ||
           (*at == '\'' && yk_is_word_character(at[1])) ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return (size_t)(at - text);
}

yk_literal_type yk_literal_type_of(const char *number)
{
    const size_t length = yk_literal_length(number);
    const bool hexadecimal = number[1] == 'x' || number[1] == 'X';
    if (strcspn(number, "iIjJ") < length)
        return YK_LITERAL_IMAGINARY;
    if (strcspn(number, hexadecimal ? "pP" : ".eE") >= length)
        return YK_LITERAL_INTEGER;
    if (strchr("fF", number[length - 1]))
        return YK_LITERAL_FLOAT;
    return strchr("lL", number[length - 1]) ? YK_LITERAL_LONG_DOUBLE : YK_LITERAL_DOUBLE;
}

bool yk_literal_is_imaginary_float(const char *number)
{
    const size_t length = yk_literal_length(number);
    return yk_literal_type_of(number) == YK_LITERAL_IMAGINARY &&
           strcspn(number + length - 2, "fF") < 2;
}
