#include "analysis/lexer.h"

#include "model/token.h"

#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Compilers take $ and UTF-8 in names, and gcc spells the latter with a backslash. */
static bool is_in_word(char c)
{
    return yk_is_word_character(c) || c == '$' || c == '\\' || (unsigned char)c >= 0x80;
}

static int number_length(const char *text)
{
    int length = 1;
    while (is_in_word(text[length]) || text[length] == '.' ||
           (text[length] == '\'' && is_in_word(text[length + 1])) ||
           ((text[length] == '+' || text[length] == '-') && strchr("eEpP", text[length - 1])))
        length++;
    return length;
}

static int word_length(const char *text)
{
    int length = 0;
    while (is_in_word(text[length]) || (text[length] == ':' && text[length + 1] == ':'))
        length += text[length] == ':' ? 2 : 1;
    return length;
}

static yk_lexeme lexeme_at(const char *text)
{
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1])))
        return (yk_lexeme){text, number_length(text), YK_LEXEME_LITERAL, false};
    if (*text == '"' || *text == '\'')
        return (yk_lexeme){text, (int)yk_token_length(text), YK_LEXEME_LITERAL, false};
    if (strncmp(text, "std::", 5) == 0 && word_length(text + 5) > 0)
        return (yk_lexeme){text + 5, word_length(text + 5), YK_LEXEME_WORD, true};
    if (word_length(text) > 0)
        return (yk_lexeme){text, word_length(text), YK_LEXEME_WORD, false};
    yk_lexeme punctuator = {text, (int)strnlen(text, 3), YK_LEXEME_PUNCTUATOR, false};
    while (punctuator.length > 1 &&
           !yk_lexeme_is_in(&punctuator, " <<= >>= -> ++ -- << >> <= >= == != && || += -= *= /= %= "
                                         "&= |= ^= "))
        punctuator.length--;
    return punctuator;
}

static const char *after_parentheses(const char *text)
{
    for (int depth = 0; *text; text += yk_token_length(text))
        if (*text == '(')
            depth++;
        else if (*text == ')' && --depth == 0)
            return text + 1;
    return text;
}

/* Of std::max<int> or std::numeric_limits<float>::max, only the first name is kept. */
static const char *after_template_arguments(const char *text)
{
    const char *at = text;
    for (int depth = 0;
         *at == '<' || (depth > 0 && (is_in_word(*at) || (*at && strchr(" ,:>", *at)))); at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth == 0)
            return at + 1 + (at[1] == ':' ? word_length(at + 1) : 0);
    }
    return text;
}

yk_status yk_lex(const char *text, yk_lexemes *lexemes)
{
    for (text += strspn(text, " \t\n"); *text; text += strspn(text, " \t\n")) {
        const yk_lexeme lexeme = lexeme_at(text);
        text = lexeme.text + lexeme.length;
        text = lexeme.is_from_std ? after_template_arguments(text) : text;
        if (yk_lexeme_is_in(&lexeme, " __attribute__ _Pragma _Alignas alignas _Static_assert "
                                     "static_assert "))
            text = after_parentheses(text);
        else if (!yk_lexeme_is(&lexeme, "__extension__"))
            YK_TRY(YK_PUSH(*lexemes, lexeme));
    }
    return YK_PUSH(*lexemes, ((yk_lexeme){.text = text}));
}

bool yk_lexeme_is(const yk_lexeme *lexeme, const char *text)
{
    return *lexeme->text == *text && strncmp(lexeme->text, text, (size_t)lexeme->length) == 0 &&
           text[lexeme->length] == '\0';
}

bool yk_lexeme_is_in(const yk_lexeme *lexeme, const char *list)
{
    const size_t length = (size_t)lexeme->length;
    for (const char *item = list; length > 0 && (item = strchr(item + 1, *lexeme->text));)
        if (item[-1] == ' ' && strncmp(item, lexeme->text, length) == 0 && item[length] == ' ')
            return true;
    return false;
}

const yk_lexeme *yk_lexeme_skip(const yk_lexeme *lexeme)
{
    for (int depth = 0; lexeme->kind != YK_LEXEME_END;) {
        depth += yk_lexeme_is_in(lexeme, " ( [ { ") - yk_lexeme_is_in(lexeme, " ) ] } ");
        lexeme++;
        if (depth <= 0)
            break;
    }
    return lexeme;
}

bool yk_lexeme_is_standard(const yk_lexeme *word)
{
    static const char mathematics[] =
        " acos asin atan atan2 cos sin tan acosh asinh atanh cosh sinh tanh exp exp2 expm1 frexp "
        "ilogb ldexp log log10 log1p log2 logb modf scalbn scalbln cbrt fabs hypot pow sqrt erf "
        "erfc "
        "lgamma tgamma ceil floor nearbyint rint lrint llrint round lround llround trunc fmod "
        "remainder remquo copysign nan nextafter nexttoward fdim fmax fmin fma exp10 sincos j0 j1 "
        "jn "
        "y0 y1 yn cacos casin catan ccos csin ctan cacosh casinh catanh ccosh csinh ctanh cexp "
        "clog "
        "cabs cpow csqrt carg cimag conj cproj creal ";
    static const char others[] =
        " abs labs llabs div ldiv lldiv memcpy memmove memset memcmp fpclassify isfinite isinf "
        "isnan "
        "isnormal signbit isgreater isgreaterequal isless islessequal islessgreater isunordered ";
    yk_lexeme stem = *word;
    stem.length -= word->text[word->length - 1] == 'f' || word->text[word->length - 1] == 'l';
    if (word->is_from_std || strncmp(word->text, "__", 2) == 0 ||
        memmem(word->text, (size_t)word->length, "_yk_", 4) ||
        yk_lexeme_is_in(word, " yk_a yk_b nullptr "))
        return true;
    /* Under -std=c11, y0 may be the program's variable. */
    return yk_lexeme_is(word + 1, "(") &&
           (yk_lexeme_is_in(word, others) || yk_lexeme_is_in(word, mathematics) ||
            yk_lexeme_is_in(&stem, mathematics));
}
