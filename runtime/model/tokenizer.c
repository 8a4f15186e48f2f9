#include "model/tokenizer.h"

#include "model/literal.h"
#include "model/math_functions.h"
#include "model/token.h"

#include <string.h>

/* Letters beyond ASCII come as UTF-8, or as universal character names. */
static size_t name_length(const char *text)
{
    const char *at = text;
    while (yk_is_word_character(*at) || *at == '$' || (unsigned char)*at > 127 ||
           (*at == '\\' && (at[1] == 'u' || at[1] == 'U')))
        at++;
    return (size_t)(at - text);
}

static size_t punctuator_length(const char *text)
{
    static const char compound[] = "<<= >>= ... ->* <=> -> ++ -- << >> <= >= == != && || += -= *= "
                                   "/= %= &= |= ^= :: .* <: :> <% %>";
    size_t length = strnlen(text, 3);
    while (length > 1 && !yk_list_has(compound, text, length))
        length--;
    return length;
}

static yk_token token_at(const char *text)
{
    const size_t name = name_length(text), number = yk_literal_length(text);
    if (number)
        return (yk_token){.kind = YK_TOKEN_NUMBER, .start = text, .length = number};
    if ((text[name] == '"' || text[name] == '\'') &&
        (name == 0 || yk_list_has("L u U u8", text, name)))
        return (yk_token){
            .kind = YK_TOKEN_QUOTED, .start = text, .length = name + yk_token_length(text + name)};
    if (name)
        return (yk_token){.kind = YK_TOKEN_NAME, .start = text, .length = name};
    return (yk_token){
        .kind = YK_TOKEN_PUNCTUATOR, .start = text, .length = punctuator_length(text)};
}

/* Of the blanks or the comment at `text`. */
static size_t gap_length(const char *text)
{
    if (strncmp(text, "/*", 2) == 0) {
        const char *end = strstr(text + 2, "*/");
        return end ? (size_t)(end + 2 - text) : strlen(text);
    }
    if (strncmp(text, "//", 2) == 0)
        return strcspn(text, "\n");
    return strncmp(text, "\\\n", 2) == 0 ? 2 : strspn(text, " \t\n\r\f\v");
}

static void match_brackets(yk_token *first)
{
    yk_token *open = NULL;
    for (yk_token *token = first; token->kind != YK_TOKEN_END; token++) {
        if (open && yk_is(token, ") ] }")) {
            open->to_partner = (int)(token - open);
            token->to_partner = -open->to_partner;
            open = open->to_enclosing ? open + open->to_enclosing : NULL;
        }
        token->to_enclosing = open ? (int)(open - token) : 0;
        if (yk_is(token, "( [ {"))
            open = token;
    }
}

yk_status yk_tokenize(const char *text, yk_token_list *tokens)
{
    static const yk_token end = {.kind = YK_TOKEN_END, .start = ""};
    YK_TRY(YK_PUSH(*tokens, end));
    const size_t first = tokens->count;
    for (int line = 1; *text;) {
        size_t length = gap_length(text);
        if (length == 0) {
            yk_token token = token_at(text);
            token.line = line;
            YK_TRY(YK_PUSH(*tokens, token));
            length = token.length;
        }
        for (; length > 0; length--)
            line += *text++ == '\n';
    }
    YK_TRY(YK_PUSH(*tokens, end));
    match_brackets(&tokens->items[first]);
    return YK_OK;
}

bool yk_is(const yk_token *token, const char *list)
{
    return yk_list_has(list, token->start, token->length);
}

bool yk_starts(const yk_token *token, const char *pattern)
{
    for (; *pattern; token++) {
        const size_t length = strcspn(pattern, " ");
        if (token->length != length || memcmp(token->start, pattern, length) != 0)
            return false;
        pattern += length + (pattern[length] == ' ');
    }
    return true;
}

bool yk_same_spelling(const yk_token *one, const yk_token *other)
{
    return one->length == other->length && memcmp(one->start, other->start, one->length) == 0;
}

yk_token *yk_skip_to(yk_token *token, const char *list)
{
    while (token->kind != YK_TOKEN_END && token->to_partner >= 0 && !yk_is(token, list))
        token = yk_skip(token);
    return token;
}
