#include "check/parameter_uses.h"

#include "base/numbers.h"
#include "base/status.h"
#include "model/token.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The text on both sides of an expression. */
typedef struct surroundings {
    const char *body;
    const char *before; /* the end of the preceding text, without blanks */
    const char *after;  /* the start of the following text, without blanks */
} surroundings;

/* Returns 0 before the start of the body. */
static char preceding(const surroundings *around, int distance)
{
    return (char)(around->before - around->body >= distance ? around->before[-distance] : 0);
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static surroundings without_blanks(surroundings around)
{
    while (preceding(&around, 1) == ' ')
        around.before--;
    around.after += strspn(around.after, " ");
    return around;
}

static surroundings without_character(surroundings around)
{
    around.before--;
    return without_blanks(around);
}

static const char *start_of_word(surroundings around)
{
    while (yk_is_word_character(preceding(&around, 1)))
        around.before--;
    return around.before;
}

/* Whether an opening parenthesis here would belong to a call, or to `if` and its like. */
static bool follows_a_name(const surroundings *around)
{
    const char *word = start_of_word(*around);
    return word < around->before && !yk_tokens_match(word, "else") && !yk_tokens_match(word, "do");
}

/* Widens from just inside the opening bracket to the whole of "name_yk_base[...]", with any
 * parentheses that enclose only that expression. */
static surroundings around_element(surroundings around)
{
    around.before = start_of_word(around);
    for (int depth = 1; depth > 0 && *around.after; around.after += yk_token_length(around.after))
        depth += (*around.after == '[') - (*around.after == ']');
    around = without_blanks(around);
    while (preceding(&around, 1) == '(' && *around.after == ')') {
        surroundings wider = around;
        wider.after++;
        wider = without_character(wider);
        if (follows_a_name(&wider))
            break;
        around = wider;
    }
    return around;
}

/* Parentheses that contain an operator are not a cast, unless they open a statement's body. */
static bool may_follow_a_cast(surroundings around)
{
    int depth = 0;
    do {
        const char c = preceding(&around, 1);
        if (!yk_is_word_character(c) && !is_one_of(c, "() *:"))
            return false;
        depth += (c == ')') - (c == '(');
        around.before--;
    } while (depth > 0);
    return true;
}

static bool has_address_taken(const surroundings *around)
{
    if (preceding(around, 1) != '&' || preceding(around, 2) == '&')
        return false;
    const surroundings wider = without_character(*around);
    const char c = preceding(&wider, 1);
    return c == ')' ? may_follow_a_cast(wider) : c != ']' && !yk_is_word_character(c);
}

static bool is_updated(const surroundings *around)
{
    static const char *const operators[] = {
        "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="};
    for (size_t index = 0; index < sizeof operators / sizeof *operators; index++)
        if (strncmp(around->after, operators[index], strlen(operators[index])) == 0)
            return true;
    const char c = preceding(around, 1);
    return is_one_of(c, "+-") && preceding(around, 2) == c && preceding(around, 3) != c;
}

/* In C++, a whole argument or initialiser may be bound to a reference. */
static bool stands_alone(const surroundings *around)
{
    return is_one_of(preceding(around, 1), "(,=") && is_one_of(*around->after, "),;");
}

static yk_element_use use_of(const char *body, const yk_site *site, bool may_be_bound)
{
    const surroundings call = without_blanks((surroundings){body, site->call, site->call});
    if (preceding(&call, 1) != '[')
        return YK_UPDATES; /* YK_REDUCE_AT */
    const surroundings around = around_element(without_character(call));
    if (has_address_taken(&around))
        return YK_POINTS;
    if (around.after[0] == '=' && around.after[1] != '=')
        return YK_WRITES;
    if (is_updated(&around))
        return YK_UPDATES;
    return may_be_bound && stands_alone(&around) ? YK_TOUCHES : YK_READS;
}

static bool may_have_references(const yk_kernel *kernel)
{
    for (int index = 0; kernel->overloaded_math && index < kernel->part_count; index++) {
        const yk_part *part = &kernel->parts[index];
        if (yk_part_is_source(part) && (strchr(part->text, '&') || strstr(part->text, "::")))
            return true;
    }
    return false;
}

/* The user's macro may repeat its argument, in different uses. */
static yk_element_use either(yk_element_use one, yk_element_use other)
{
    if (!one || one == other)
        return other;
    return (one | other) & YK_POINTS ? YK_POINTS : YK_TOUCHES;
}

yk_status yk_element_uses_read(const yk_kernel_info *kernel, yk_element_uses *uses)
{
    int first = INT_MAX, last = 0;
    for (yk_site site = {0}; yk_kernel_next_site(kernel, &site);) {
        first = (int)yk_min(first, site.number);
        last = (int)yk_max(last, site.number);
    }
    *uses = (yk_element_uses){.first = first, .count = first <= last ? last - first + 1 : 0};
    uses->by_site = calloc((size_t)uses->count + 1, 1);
    if (!uses->by_site)
        return YK_OUT_OF_MEMORY();
    const bool references = may_have_references(&kernel->source);
    for (yk_site site = {0}; yk_kernel_next_site(kernel, &site);) {
        const bool writable = kernel->source.params[site.param].kind != YK_PARAM_IN;
        uint8_t *use = &uses->by_site[site.number - first];
        *use = either(*use, use_of(kernel->body, &site, references && writable));
        uses->escaping |= (uint32_t)(*use >= YK_TOUCHES) << site.param;
    }
    return YK_OK;
}
