#include "analysis/lexer.h"

#include "model/math_functions.h"
#include "model/tokenizer.h"

#include <stdlib.h>
#include <string.h>

/* Of std::max<int> or std::numeric_limits<float>::max, only the first name is kept. */
static yk_token *after_template_arguments(yk_token *first)
{
    int depth = 0;
    for (yk_token *at = first;
         yk_is(at, "<") || (depth > 0 && (at->kind == YK_TOKEN_NAME ||
                                          at->kind == YK_TOKEN_NUMBER || yk_is(at, ", :: > >>")));
         at++) {
        depth += yk_is(at, "<") - (yk_is(at, "> >>") ? (int)at->length : 0);
        if (depth == 0)
            return at + (yk_is(at + 1, "::") && at[2].kind == YK_TOKEN_NAME ? 3 : 1);
    }
    return first;
}

/* Returns the token after the lexeme. */
static yk_token *read_word(yk_token *first, yk_lexeme *word)
{
    const bool is_from_std = yk_starts(first, "std ::") && first[2].kind == YK_TOKEN_NAME;
    yk_token *last = first += is_from_std ? 2 : 0;
    while (yk_is(last + 1, "::") && last[2].kind == YK_TOKEN_NAME)
        last += 2;
    *word = (yk_lexeme){.text = first->start,
                        .length = (int)(last->start + last->length - first->start),
                        .kind = YK_LEXEME_WORD,
                        .is_from_std = is_from_std};
    return is_from_std ? after_template_arguments(last + 1) : last + 1;
}

static yk_status add_lexemes(yk_token *token, yk_lexemes *lexemes)
{
    while (token->kind != YK_TOKEN_END) {
        const char *begin = token->start;
        yk_lexeme lexeme = {.text = begin,
                            .length = (int)token->length,
                            .kind = token->kind == YK_TOKEN_PUNCTUATOR ? YK_LEXEME_PUNCTUATOR
                                                                       : YK_LEXEME_LITERAL};
        token = token->kind == YK_TOKEN_NAME ? read_word(token, &lexeme) : token + 1;
        lexeme.begin = begin;
        lexeme.end = token[-1].start + token[-1].length;
        if (yk_is(token, "(") &&
            yk_lexeme_is_in(&lexeme,
                            "__attribute__ _Pragma _Alignas alignas _Static_assert static_assert"))
            token = yk_skip(token);
        else if (!yk_lexeme_is(&lexeme, "__extension__"))
            YK_TRY(YK_PUSH(*lexemes, lexeme));
    }
    return YK_PUSH(*lexemes, ((yk_lexeme){.text = ""}));
}

yk_status yk_lex(const char *text, yk_lexemes *lexemes)
{
    yk_token_list tokens = {0};
    yk_status status = yk_tokenize(text, &tokens);
    if (status == YK_OK)
        status = add_lexemes(tokens.items + 1, lexemes);
    free(tokens.items);
    return status;
}

bool yk_lexeme_is(const yk_lexeme *lexeme, const char *text)
{
    return *lexeme->text == *text && strncmp(lexeme->text, text, (size_t)lexeme->length) == 0 &&
           text[lexeme->length] == '\0';
}

bool yk_lexeme_is_in(const yk_lexeme *lexeme, const char *list)
{
    return yk_list_has(list, lexeme->text, (size_t)lexeme->length);
}

const yk_lexeme *yk_lexeme_skip(const yk_lexeme *lexeme)
{
    for (int depth = 0; lexeme->kind != YK_LEXEME_END;) {
        depth += yk_lexeme_is_in(lexeme, "( [ {") - yk_lexeme_is_in(lexeme, ") ] }");
        lexeme++;
        if (depth <= 0)
            break;
    }
    return lexeme;
}

bool yk_lexeme_is_standard(const yk_lexeme *word)
{
    static const char others[] =
        "abs labs llabs memcpy memmove memset fpclassify isfinite isinf isnan isnormal signbit "
        "isgreater isgreaterequal isless islessequal islessgreater "
        "isunordered " YK_COMPLEX_FUNCTIONS;
    char suffix = 0;
    if (word->is_from_std || strncmp(word->text, "__", 2) == 0 ||
        memmem(word->text, (size_t)word->length, "_yk_", 4) ||
        yk_lexeme_is_in(word, "yk_a yk_b nullptr"))
        return true;
    /* Under -std=c11, y0 may be the program's variable. */
    return yk_lexeme_is(word + 1, "(") &&
           (yk_lexeme_is_in(word, others) ||
            yk_math_function_find(word->text, (size_t)word->length, &suffix));
}
