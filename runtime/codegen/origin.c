#include "codegen/origin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = 8 << 20,
    MOST_PAIRS = 32 << 20 /* of tokens, to be compared */
};

static const yk_part *origin_part(const yk_text *text, const yk_section *section)
{
    const yk_kernel *kernel = text->kernel;
    for (const yk_part *part = kernel->parts; part + 1 < kernel->parts + kernel->part_count; part++)
        if ((section->part ? part == section->part : part->kind == YK_PART_BODY) &&
            part[1].kind == YK_PART_ORIGIN)
            return part + 1;
    return NULL;
}

const char *yk_section_name(const yk_text *text, const yk_section *section)
{
    const yk_part *part = origin_part(text, section);
    return part ? part->entry : NULL;
}

static char *read_source(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size > LARGEST_FILE)
        return NULL;
    FILE *file = fopen(path, "re");
    char *source = file ? malloc((size_t)facts.st_size + 1) : NULL;
    if (source)
        source[fread(source, 1, (size_t)facts.st_size, file)] = '\0';
    if (file)
        fclose(file);
    return source;
}

void yk_origin_open(const yk_text *text, const yk_section *section, yk_origin *origin)
{
    const yk_part *part = origin_part(text, section);
    const char *end = part ? strchrnul(part->text, '\n') : NULL;
    const char *colon = part ? memrchr(part->text, ':', (size_t)(end - part->text)) : NULL;
    *origin = (yk_origin){.name = part ? part->entry : NULL};
    if (!colon)
        return;
    snprintf(origin->file, sizeof origin->file, "%.*s", (int)(colon - part->text), part->text);
    origin->line = strtol(colon + 1, NULL, 10);
    origin->source = *end ? strdup(end + 1) : read_source(origin->file);
    if (origin->source && yk_tokenize(origin->source, &origin->tokens) != YK_OK)
        origin->tokens.count = 0;
}

void yk_origin_close(yk_origin *origin)
{
    free(origin->source);
    free(origin->tokens.items);
}

/* Its opening parenthesis. A file that has changed since it was compiled is unlikely to match. */
static yk_token *find_macro(const yk_origin *origin)
{
    YK_EACH(yk_token, macro, origin->tokens)
        if (yk_is(macro, "YK_KERNEL YK_KERNEL_WITH YK_SHARED") && yk_is(macro + 1, "(") &&
            yk_is(macro + 2, origin->name) && macro->line <= origin->line &&
            macro[1 + macro[1].to_partner].line >= origin->line)
            return macro + 1;
    return NULL;
}

/* Macros add much punctuation, so words count for more. YK_AT(x, ...) adds to the name x. */
static unsigned likeness(const yk_token *written, const yk_token *expanded)
{
    if (expanded->length < written->length ||
        memcmp(written->start, expanded->start, written->length) != 0)
        return 0;
    if (expanded->length > written->length)
        return strncmp(expanded->start + written->length, "_yk_base", strlen("_yk_base")) ? 0 : 4;
    return written->kind != YK_TOKEN_PUNCTUATOR || yk_is(written, "; =") ? 4 : 1;
}

static unsigned larger(unsigned a, unsigned b)
{
    return a > b ? a : b;
}

/* Aligns the two by their heaviest common subsequence. A token that a macro brought in goes to the
 * first written token after the last pair, which is that macro's name. */
static const yk_token *align(const yk_token *written, size_t rows, const yk_token *expanded,
                             size_t columns, size_t wanted)
{
    const size_t pitch = columns + 1;
    unsigned *rest = rows * columns <= MOST_PAIRS ? calloc((rows + 1) * pitch, sizeof *rest) : NULL;
    if (!rest)
        return NULL;
    for (size_t row = rows; row-- > 0;)
        for (size_t column = columns; column-- > 0;) {
            unsigned *here = &rest[row * pitch + column];
            *here = larger(larger(here[1], here[pitch]),
                           here[pitch + 1] + likeness(&written[row], &expanded[column]));
        }
    size_t found = 0;
    for (size_t row = 0, column = 0; row < rows && column <= wanted;) {
        const unsigned *here = &rest[row * pitch + column];
        const unsigned weight = likeness(&written[row], &expanded[column]);
        if (weight > 0 && *here == here[pitch + 1] + weight) {
            found = row++ + (column++ < wanted);
        } else if (*here == here[pitch]) {
            row++;
        } else {
            column++;
        }
    }
    free(rest);
    return &written[found];
}

const yk_token *yk_origin_find(const yk_origin *origin, const yk_text *text, const yk_token *token)
{
    yk_token *open = find_macro(origin);
    const yk_section *section = yk_section_of(text, token);
    if (!open || !section->part)
        return open;
    /* The text is what follows the name, and a kernel's lists. */
    yk_token *written = open + 3, *expanded = yk_first_token(text, section);
    for (int lists = yk_is(open - 1, "YK_SHARED") ? 0 : 2 + yk_is(open - 1, "YK_KERNEL_WITH");
         lists > 0 && yk_is(yk_skip_to(written, ","), ","); lists--)
        written = yk_skip_to(written, ",") + 1;
    const yk_token *end = yk_skip_to(expanded, "");
    if (written >= open + open->to_partner || token >= end)
        return open;
    return align(written, (size_t)(open + open->to_partner - written), expanded,
                 (size_t)(end - expanded), (size_t)(token - expanded));
}

/* Only names outside functions and parentheses can be seen from another block. */
const yk_token *yk_origin_block_with(const yk_origin *origin, const yk_token *name)
{
    YK_EACH(const yk_token, token, origin->tokens) {
        if (!yk_same_spelling(token, name))
            continue;
        const yk_token *open = token + token->to_enclosing;
        if (yk_is(open, "{") && (yk_is(open - 1, "enum") || yk_is(open - 2, "enum")))
            open += open->to_enclosing;
        if (yk_starts(open - 1, "YK_SHARED (") && token > open + 1)
            return open + 1;
        /* It is declared outside any block. */
        if (!yk_is(open, "( [ {"))
            return NULL;
    }
    return NULL;
}
