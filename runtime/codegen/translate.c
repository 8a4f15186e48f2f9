#include "codegen/translate.h"

#include "codegen/address_spaces.h"
#include "codegen/complex.h"
#include "codegen/declarations.h"
#include "codegen/library.h"
#include "model/literal.h"
#include "model/token.h"
#include "model/type.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct translator {
    FILE *out;
    const yk_language *language;
    const yk_text *text;
    const yk_token *line; /* the token whose line is being written */
    yk_instance instance; /* that is being written, if any */
} translator;

static void write_range(translator *to, yk_token *first, const yk_token *end);

static bool from_c_to_cpp(const translator *to)
{
    return !to->text->is_cpp && to->language->is_cpp;
}

static bool from_cpp_to_c(const translator *to)
{
    return to->text->is_cpp && !to->language->is_cpp;
}

static void start_lines(translator *to, const yk_token *token)
{
    fprintf(to->out, "\n#line %td \"" YK_TEXT_FILE "\"\n", token - to->text->tokens.items);
    to->line = token;
}

static void end_lines(const translator *to)
{
    fputs("\n#line 1 \"generated\"\n", to->out);
}

/* Returns the token after those that the replacement stands for. */
static yk_token *replace(const translator *to, yk_token *token, int count, const char *replacement)
{
    fputs(replacement, to->out);
    return token + count;
}

static yk_token *copy(const translator *to, yk_token *token)
{
    fwrite(token->start, 1, token->length, to->out);
    return token + 1;
}

/* ---- Names and numbers ---- */

static void write_in_ascii(FILE *out, const char *name, size_t length)
{
    for (const char *at = name; at < name + length; at++)
        if (yk_is_word_character(*at))
            fputc(*at, out);
        else
            fprintf(out, "ykx%02x", (unsigned char)*at);
}

void yk_translate_name(FILE *out, const char *name)
{
    fputs(YK_PREFIX, out);
    write_in_ascii(out, name, strlen(name));
}

/* An attribute's name, or a built-in function such as __builtin_expect. */
static bool is_the_compilers(const translator *to, const yk_token *name)
{
    const yk_token *open = name + name->to_enclosing;
    if (yk_is(open, "(") && yk_is(open - 1, "(") && yk_is(open - 2, "__attribute__ __attribute"))
        return true;
    const bool is_built_in = strncmp(name->start, "__builtin_", strlen("__builtin_")) == 0 ||
                             strncmp(name->start, "__atomic_", strlen("__atomic_")) == 0 ||
                             strncmp(name->start, "__sync_", strlen("__sync_")) == 0 ||
                             yk_is(name, "__int128_t __uint128_t _Float16");
    return is_built_in && !yk_library_has(to->language, name);
}

/* A parameter's own names end in _yk_ and a word, and are the user's. */
static bool is_yokes(const yk_token *name)
{
    return name->length > 3 && strncasecmp(name->start, "yk_", 3) == 0 &&
           !memmem(name->start, name->length, "_yk_", 4) && !name->symbol;
}

/* C's tags have a prefix of their own, since C++ would take them for types' names. */
static yk_token *write_name(const translator *to, yk_token *name)
{
    /* OpenCL's long long has 128 bits. */
    if (!to->language->is_cpp &&
        yk_is(name, "__builtin_clzll __builtin_ctzll __builtin_popcountll __builtin_parityll "
                    "__builtin_ffsll __builtin_clrsbll")) {
        fwrite(name->start, 1, name->length - 1, to->out);
        return name + 1;
    }
    if (is_the_compilers(to, name) || is_yokes(name))
        return copy(to, name);
    yk_instance called = to->instance;
    if (!called.function || name != called.function->name)
        called = to->language->has_address_spaces ? yk_instance_called(to->text, name)
                                                  : (yk_instance){0};
    if (called.spaces)
        fprintf(to->out, "yku%" PRIx64 "_", called.spaces);
    else
        fputs(!to->text->is_cpp && yk_follows_keyword(name, "struct union enum") ? "ykt_"
                                                                                 : YK_PREFIX,
              to->out);
    write_in_ascii(to->out, name->start, name->length);
    return name + 1;
}

/* A long has 64 bits on every device, but OpenCL's long long has 128, so the suffix LL becomes L.
 * A long double that gets here is converted at once, as in gcc's DBL_MAX. */
static yk_token *write_number(const translator *to, yk_token *number)
{
    const char *end = number->start + number->length -
                      (yk_literal_type_of(number->start) == YK_LITERAL_LONG_DOUBLE);
    for (const char *at = number->start; at < end; at++)
        if (*at != '\'' && ((*at != 'l' && *at != 'L') || at[1] != *at))
            fputc(*at, to->out);
    return number + 1;
}

/* ---- Declarations ---- */

static const char *qualifier_of(const translator *to, yk_space space)
{
    if (!to->language->has_address_spaces || space <= YK_SPACE_PRIVATE)
        return "";
    return space == YK_SPACE_GLOBAL ? "YK_GLOBAL " : "YK_CONSTANT ";
}

static bool is_table(const yk_text_symbol *symbol)
{
    return symbol->kind == YK_DECLARES_VARIABLE && !symbol->scope_end;
}

static bool has_specifier(const yk_text_symbol *symbol, const char *word)
{
    for (yk_token *at = symbol->specifiers; at < symbol->specifiers_end; at = yk_skip(at))
        if (at->kind == YK_TOKEN_KEYWORD && yk_is(at, word))
            return true;
    return false;
}

static const char *qualifier_for(const translator *to, const yk_text_symbol *symbol)
{
    if (is_table(symbol))
        return to->language->is_cpp && has_specifier(symbol, "constexpr") ? "" : "YK_CONSTANT ";
    return qualifier_of(to, symbol->is_pointer ? symbol->space : YK_SPACE_PRIVATE);
}

static yk_token *write_token(translator *to, yk_token *token);

static void move_to_line(translator *to, const yk_token *token)
{
    fputc(' ', to->out);
    for (; to->line < token; to->line++)
        fputc('\n', to->out);
}

/* The qualifier stands for a table's own words. OpenCL has no static variable in a function, and a
 * constant needs none. */
static bool is_dropped(const translator *to, const yk_text_symbol *symbol,
                       const yk_token *specifier)
{
    if (specifier->kind != YK_TOKEN_KEYWORD || symbol->kind != YK_DECLARES_VARIABLE)
        return false;
    if (is_table(symbol))
        return *qualifier_for(to, symbol) && yk_is(specifier, "static const constexpr");
    return yk_is(specifier, "static") && !to->language->is_cpp;
}

static yk_token *write_specifiers(translator *to, const yk_text_symbol *symbol)
{
    fputs(qualifier_for(to, symbol), to->out);
    for (yk_token *at = symbol->specifiers; at < symbol->specifiers_end; fputc(' ', to->out)) {
        move_to_line(to, at);
        if (yk_starts(at, YK_GLOBAL_MARK)) {
            at = yk_skip(at + 1);
        } else if (is_dropped(to, symbol, at)) {
            at++;
        } else if (from_cpp_to_c(to) && yk_is(at, "constexpr")) {
            at = replace(to, at, 1, symbol->kind == YK_DECLARES_FUNCTION ? "" : "const");
        } else if (yk_is(at, "{")) {
            write_range(to, at, yk_skip(at));
            at = yk_skip(at);
        } else {
            at = write_token(to, at);
        }
    }
    return symbol->specifiers_end;
}

/* A qualifier holds for all of a declaration's declarators, so it is split where they differ. */
static yk_token *write_comma(translator *to, yk_token *comma)
{
    const yk_text_symbol *symbol = comma->declarator;
    const yk_token *before = comma - 1;
    while (!before->declarator || before->declarator->specifiers != symbol->specifiers)
        before--;
    if (strcmp(qualifier_for(to, before->declarator), qualifier_for(to, symbol)) == 0 ||
        yk_is(comma + comma->to_enclosing, "("))
        return copy(to, comma);
    fputs("; ", to->out);
    write_specifiers(to, symbol);
    return comma + 1;
}

static void write_enum_name(const translator *to, yk_token *keyword)
{
    if (keyword[1].kind == YK_TOKEN_NAME)
        write_name(to, keyword + 1);
    else
        fprintf(to->out, "yk_enum%td", keyword - to->text->tokens.items);
}

static yk_token *after_tag(yk_token *keyword)
{
    return keyword + 1 + (keyword[1].kind == YK_TOKEN_NAME);
}

static bool defines(yk_token *keyword, const char *keywords)
{
    return yk_is(keyword, keywords) && yk_is(after_tag(keyword), "{");
}

/* In C an enumeration is an integer type, and its constants belong to no struct. So for C++ those
 * in a declaration are defined ahead of it, and their underlying types take their places. For C,
 * C++'s tags become typedefs. */
static void write_types_ahead(translator *to, yk_token *first)
{
    const yk_token *end = yk_skip_to(first, "; = (");
    for (yk_token *at = first; at < end; at++)
        if (from_c_to_cpp(to) && defines(at, "enum")) {
            fputs("enum ", to->out);
            write_enum_name(to, at);
            write_range(to, after_tag(at), yk_skip(after_tag(at)));
            fputs("; ", to->out);
        } else if (from_cpp_to_c(to) && defines(at, "struct union enum") &&
                   at[1].kind == YK_TOKEN_NAME) {
            fprintf(to->out, "typedef %.*s ", (int)at->length, at->start);
            write_name(to, at + 1);
            fputc(' ', to->out);
            write_name(to, at + 1);
            fputs("; ", to->out);
        }
}

static bool starts_outer_declaration(const yk_token *token)
{
    return token->kind == YK_TOKEN_KEYWORD &&
           (token[-1].kind == YK_TOKEN_END || yk_is(token - 1, "; { }")) &&
           yk_is(token, "typedef static const struct union enum") &&
           !yk_opens_type(token + token->to_enclosing, "struct union");
}

static yk_token *write_enum(const translator *to, yk_token *keyword)
{
    yk_token *end = defines(keyword, "enum") ? yk_skip(after_tag(keyword)) : after_tag(keyword);
    if (yk_is(end, ";"))
        return end;
    fputs("__underlying_type(", to->out);
    write_enum_name(to, keyword);
    return replace(to, end, 0, ")");
}

/* ---- Expressions ---- */

static void write_between(translator *to, const char *before, yk_token *first, const yk_token *end,
                          const char *after)
{
    fputs(before, to->out);
    write_range(to, first, end);
    fputs(after, to->out);
}

/* C++'s double(x), which is also how g++ spells DBL_MAX. */
static bool is_functional_cast(yk_token *type)
{
    const bool is_type = type->symbol ? type->symbol->kind == YK_DECLARES_TYPE
                                      : yk_is(type, YK_BASIC_TYPES) || yk_library_has_type(type);
    return is_type && yk_is(type + 1, "(") && !yk_is(yk_skip(type + 1), "[ ( =");
}

/* Returns NULL if C says it in the same way. */
static yk_token *write_cpp_as_c(translator *to, yk_token *token)
{
    if (is_functional_cast(token)) {
        fputc('(', to->out);
        if (token->kind == YK_TOKEN_NAME)
            write_name(to, token);
        else
            copy(to, token);
        return replace(to, token, 1, ")");
    }
    yk_token *close = yk_starts(token, "static_cast <") ? yk_skip_to(token, ">") : token;
    if (yk_starts(close, "> (") && close != token) {
        write_between(to, "(", token + 2, close, ")");
        return close + 1;
    }
    static const char *const spellings[][2] = {
        {"and", "&&"},          {"or", "||"},
        {"not", "!"},           {"xor", "^"},
        {"nullptr", "yk_null"}, {"alignof", "_Alignof"},
        {"noexcept", ""},       {"static_assert", "_Static_assert"}};
    for (size_t index = 0; index < sizeof spellings / sizeof spellings[0]; index++)
        if (yk_is(token, spellings[index][0]))
            return replace(to, token, 1, spellings[index][1]);
    return NULL;
}

/* The end of the operand at `name` if it is a _Bool that is incremented or decremented, or NULL. */
static yk_token *end_of_stepped_bool(yk_token *name)
{
    if (name->kind != YK_TOKEN_NAME || yk_is(name - 1, ". ->"))
        return NULL;
    const yk_token *last = name;
    yk_token *end = name + 1;
    int subscripts = 0;
    for (; yk_is(end, "[ . ->"); end = yk_skip(end)) {
        subscripts = yk_is(end, "[") ? subscripts + 1 : 0;
        last = yk_is(end, "[") ? last : ++end;
    }
    return last->symbol && last->symbol->is_bool && last->symbol->levels == subscripts &&
                   (yk_is(name - 1, "++ --") || yk_is(end, "++ --"))
               ? end
               : NULL;
}

static bool is_assigned_void_pointer(const yk_token *name)
{
    const yk_text_symbol *symbol = name->symbol;
    return symbol && symbol->levels == 1 && has_specifier(symbol, "void") &&
           yk_is(name - 1, "= return") && yk_is(name + 1, "; ,");
}

/* In C it may declare the loop's variable again. */
static bool is_brace_of_for(const yk_token *token)
{
    const yk_token *open = yk_is(token, "}") ? token + token->to_partner : token;
    return yk_is(open, "{") && yk_is(open - 1, ")") && yk_is(open - 2 + open[-1].to_partner, "for");
}

/* Returns NULL if C++ says it in the same way. */
static yk_token *write_c_as_cpp(translator *to, yk_token *token)
{
    if (yk_is(token, "enum"))
        return write_enum(to, token);
    if (yk_is(token, "static const restrict") && yk_is(token - 1, "["))
        return token + 1;
    if (yk_is(token, "(") && token->symbol && token->symbol->levels == 0 &&
        yk_is(yk_skip(token), "{")) {
        write_between(to, "yk_type<", token + 1, token + token->to_partner, ">");
        return yk_skip(token);
    }
    if (is_brace_of_for(token))
        return replace(to, token, 1, yk_is(token, "{") ? "{{" : "}}");
    if (*token->start == '\'') {
        fputs("(+", to->out);
        return replace(to, copy(to, token), 0, ")");
    }
    if (is_assigned_void_pointer(token)) {
        fputs("yk_converted{", to->out);
        return replace(to, write_name(to, token), 0, "}");
    }
    yk_token *end = end_of_stepped_bool(token);
    if (end) {
        fputs("yk_stepped{", to->out);
        write_between(to, "", write_name(to, token), end, "}");
    }
    return end;
}

/* With -Os, glibc's fpclassify chooses among functions for types that no device has. */
static yk_token *write_generic(translator *to, yk_token *keyword)
{
    yk_token *choice = yk_skip_to(keyword + 2, ",");
    if (!yk_starts(choice, ", float :") ||
        !yk_is(choice + 3, "__fpclassifyf __isnanf __isinff __finitef"))
        return copy(to, keyword);
    write_range(to, choice + 3, yk_skip_to(choice + 3, ","));
    return yk_skip(keyword + 1);
}

static yk_token *write_parenthesis(translator *to, yk_token *open)
{
    if (yk_starts(open, "( ( void * ) 0 )"))
        return replace(to, open, open->to_partner + 1, "yk_null");
    /* The library's functions are macros here, which (sqrt)(x) would pass by. */
    if (open->to_partner == 2 && yk_is(open + 3, "(") && !open[1].symbol && !open->symbol &&
        open[-1].kind != YK_TOKEN_NAME && !yk_param_named(to->text, open + 1) &&
        yk_library_has(to->language, open + 1))
        return write_name(to, open + 1) + 1;
    copy(to, open);
    if (open->symbol && open->symbol->is_pointer && !open->symbol->is_marked)
        fputs(qualifier_of(to, yk_space_of_cast(to->text, open)), to->out);
    else if (to->language->has_address_spaces && open->symbol && open->symbol->levels > 0 &&
             !open->symbol->is_pointer && yk_is(yk_skip(open), "{"))
        fputs("__private ", to->out);
    return open + 1;
}

static bool follows_long(const yk_token *token)
{
    while (yk_is(--token, "int signed unsigned const"))
        continue;
    return yk_is(token, "long");
}

static yk_token *write_keyword(translator *to, yk_token *keyword)
{
    if (yk_starts(keyword, YK_GLOBAL_MARK))
        return replace(to, yk_skip(keyword + 1), 0, "YK_GLOBAL");
    if (yk_starts(keyword, "_Generic ("))
        return write_generic(to, keyword);
    if (yk_is(keyword, "register __extension__ _Noreturn") ||
        (yk_is(keyword, "auto") && !to->text->is_cpp) ||
        (yk_is(keyword, "long") && follows_long(keyword)))
        return keyword + 1;
    if (yk_is(keyword, "__null"))
        return replace(to, keyword, 1, "yk_null");
    if (yk_is(keyword, "typeof"))
        return replace(to, keyword, 1, "__typeof__");
    /* A table of pointers is itself a constant. */
    if (yk_starts(keyword - 1, "* const") && keyword[1].symbol && is_table(keyword[1].symbol) &&
        to->language->has_address_spaces)
        return replace(to, keyword, 1, "YK_CONSTANT");
    return copy(to, keyword);
}

/* ---- Scratch and array reductions ---- */

/* Returns NULL if the token starts neither a subscript of interleaved scratch nor the assignment in
 * YK_REDUCE_AT, which becomes a call; see device_reduce.c. */
static yk_token *write_private_access(translator *to, yk_token *token)
{
    const yk_param *param = yk_is(token + 1, "[") ? yk_param_subscripted(to->text, token) : NULL;
    if (param && param->kind == YK_PARAM_ARRAY_REDUCTION && yk_starts(token + 1, "[ yk_at ] =")) {
        yk_translate_name(to->out, param->name);
        fputs("_yk_update(", to->out);
        yk_translate_name(to->out, param->name);
        fputs("_yk_targets, ", to->out);
        write_name(to, token + 2);
        return yk_skip_to(yk_skip_to(token, "(") + 1, ",");
    }
    if (!param || !yk_scratch_is_interleaved(to->text, param))
        return NULL;
    yk_token *open = write_name(to, token);
    write_between(to, "[yk_local_size() * (int64_t)(", open + 1, open + open->to_partner, ")]");
    return yk_skip(open);
}

/* Writes one token or more, and returns the next. */
static yk_token *write_token(translator *to, yk_token *token)
{
    yk_token *next = token->kind == YK_TOKEN_NAME ? write_private_access(to, token) : NULL;
    if (next)
        return next;
    if ((from_cpp_to_c(to) && (next = write_cpp_as_c(to, token))) ||
        (from_c_to_cpp(to) && (next = write_c_as_cpp(to, token))))
        return next;
    if (to->language->is_cpp && yk_complex_write_in_cpp(to->out, token))
        return token + 1;
    if (yk_starts(token, "std ::") && yk_library_has(to->language, token + 2))
        return token + 2;
    if (yk_is(token, "::") && token[-1].kind != YK_TOKEN_NAME &&
        yk_library_has(to->language, token + 1))
        return token + 1;
    if (token->kind == YK_TOKEN_NAME)
        return write_name(to, token);
    if (token->kind == YK_TOKEN_KEYWORD)
        return write_keyword(to, token);
    if (token->kind == YK_TOKEN_NUMBER)
        return write_number(to, token);
    if (yk_is(token, "("))
        return write_parenthesis(to, token);
    return yk_is(token, ",") && token->declarator ? write_comma(to, token) : copy(to, token);
}

static void write_range(translator *to, yk_token *first, const yk_token *end)
{
    for (yk_token *at = first; at < end;) {
        move_to_line(to, at);
        if (starts_outer_declaration(at))
            write_types_ahead(to, at);
        at = at->declarator && !yk_is(at, ",") ? write_specifiers(to, at->declarator)
                                               : write_token(to, at);
    }
}

/* ---- Sections ---- */

/* Leaves out unused functions, and all of them where their instances take their places. */
static void write_block(translator *to, yk_token *first)
{
    const yk_token *end = yk_skip_to(first, "");
    for (yk_token *at = first; at < end; at = yk_skip(at)) {
        const yk_text_symbol *function = at->declarator;
        if (!function || function->kind != YK_DECLARES_FUNCTION || at != function->specifiers ||
            !(to->language->has_address_spaces || yk_is_unused_function(to->text, function)))
            continue;
        write_range(to, first, at);
        at = function->end;
        first = yk_skip(at);
    }
    write_range(to, first, end);
}

yk_status yk_translate_shared(FILE *out, const yk_language *language, yk_text *text)
{
    translator to = {.out = out, .language = language, .text = text};
    yk_instances instances = {0};
    const yk_status status =
        language->has_address_spaces ? yk_instances_find(text, &instances) : YK_OK;
    YK_EACH(const yk_section, section, text->sections)
        if (yk_section_is_shared(section) && status == YK_OK) {
            start_lines(&to, yk_first_token(text, section));
            write_block(&to, yk_first_token(text, section));
        }
    for (size_t index = 0; index < instances.count && status == YK_OK; index++) {
        to.instance = instances.items[index];
        yk_text_symbol *function = to.instance.function;
        yk_instance_select(text, to.instance);
        start_lines(&to, function->specifiers);
        function->in_progress = true;
        write_range(&to, function->specifiers, yk_skip(function->end));
        function->in_progress = false;
    }
    end_lines(&to);
    free(instances.items);
    return status;
}

void yk_translate_section(FILE *out, const yk_language *language, const yk_text *text,
                          const yk_param *reduction)
{
    translator to = {.out = out, .language = language, .text = text};
    YK_EACH(const yk_section, section, text->sections)
        if (!yk_section_is_shared(section) && !section->is_type && section->param == reduction) {
            yk_token *first = yk_first_token(text, section);
            start_lines(&to, first);
            write_range(&to, first, yk_skip_to(first, ""));
            end_lines(&to);
        }
}

void yk_translate_types(FILE *out, const yk_language *language, const yk_text *text)
{
    translator to = {.out = out, .language = language, .text = text};
    YK_EACH(const yk_section, section, text->sections) {
        if (!section->is_type)
            continue;
        yk_token *first = yk_first_token(text, section);
        start_lines(&to, first);
        write_between(&to, "typedef ", first, yk_skip_to(first, ""), " ");
        yk_translate_name(out, section->param->name);
        fputs("_yk_type; YK_ASSERT_LAYOUT(", out);
        yk_translate_name(out, section->param->name);
        fprintf(out, "_yk_type, %" PRId64 ", %" PRId64 ");", yk_type_size(section->param->type),
                yk_type_alignment(section->param->type));
        end_lines(&to);
    }
}
