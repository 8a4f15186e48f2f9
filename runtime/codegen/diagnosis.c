#include "codegen/diagnosis.h"

#include "base/status.h"
#include "codegen/declarations.h"
#include "codegen/library.h"
#include "codegen/origin.h"
#include "codegen/translate.h"
#include "model/literal.h"
#include "model/math_functions.h"
#include "model/type.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* A message that is cut off when it is full. */
typedef struct message {
    char text[YK_MESSAGE_SIZE];
    size_t length;
} message;

typedef struct fault {
    const yk_language *language;
    const yk_text *text;
    yk_token *token;
    const char *cause; /* the compiler's words, or Yoke's own */
    yk_origin origin;
} fault;

static __attribute__((format(printf, 2, 3))) void add(message *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->text + to->length, sizeof to->text - to->length, format, arguments);
    va_end(arguments);
    to->length += strlen(to->text + to->length);
}

#define SPELLING(token) (int)(token)->length, (token)->start

/* ---- The place ---- */

enum {
    QUOTED_TOKENS = 60,
    QUOTED_CHARACTERS = 200
};

/* The braces of an initialiser, or of a statement within an expression, end no statement. */
static bool is_boundary(const yk_token *token)
{
    const yk_token *open = yk_is(token, "}") ? token + token->to_partner : token;
    if (!yk_is(open, "{"))
        return token->kind == YK_TOKEN_END || yk_is(token, ";");
    return !yk_is(open - 1, "= ( ,") &&
           !(yk_is(open - 1, ")") && open[open[-1].to_partner - 1].symbol);
}

static yk_token *start_of_statement(yk_token *token)
{
    yk_token *first = token;
    while (!is_boundary(first - 1) && token - first < QUOTED_TOKENS)
        first--;
    return first;
}

static yk_token *end_of_statement(yk_token *token)
{
    yk_token *end = token;
    while (!is_boundary(end) && end - token < QUOTED_TOKENS)
        end++;
    return end + yk_is(end, ";");
}

/* From the text, with YK_AT put back. */
static void add_statement(message *to, yk_token *token)
{
    const yk_token *end = end_of_statement(token);
    for (yk_token *first = start_of_statement(token), *at = first; at < end; at++) {
        const char *suffix = strstr(at->start, "_yk_base[");
        if (at > first && at->start > at[-1].start + at[-1].length)
            add(to, " ");
        if (suffix && suffix < at->start + at->length && at[1].to_partner > 6) {
            add(to, "YK_AT(%.*s", (int)(suffix - at->start), at->start);
            at += 6;
        } else if (!yk_is(at, "]") || strncmp(at[at->to_partner + 1].start, "yk_at", 5) != 0) {
            add(to, "%.*s", SPELLING(at));
        }
    }
}

static void add_line(message *to, const char *source, const char *position)
{
    const char *first = position;
    while (first > source && first[-1] != '\n' && position - first < QUOTED_CHARACTERS)
        first--;
    first += strspn(first, " \t");
    const size_t rest = strcspn(position, "\r\n");
    add(to, "%.*s",
        (int)(position - first) + (rest < QUOTED_CHARACTERS ? (int)rest : QUOTED_CHARACTERS),
        first);
}

static void add_place_and_cause(message *to, const fault *found)
{
    const yk_origin *origin = &found->origin;
    const yk_section *section = yk_section_of(found->text, found->token);
    const yk_token *written = yk_origin_find(origin, found->text, found->token);
    if (*origin->file)
        add(to, "%s:%ld: ", origin->file, written ? written->line : origin->line);
    if (section->param)
        add(to, "in the %s '%s'", section->is_type ? "type of" : "reduction", section->param->name);
    else if (!yk_section_is_shared(section))
        add(to, "in the body");
    else if (origin->name)
        add(to, "in the shared block '%s'", origin->name);
    else
        add(to, "in a shared block");
    add(to, "%s: %s\n    ", *origin->file && !written ? " that starts or ends here" : "",
        found->cause);
    if (written)
        add_line(to, origin->source, written->start);
    else
        add_statement(to, found->token);
}

/* ---- Cures ---- */

static bool is_unknown(const fault *found, const yk_token *name)
{
    const yk_kernel *kernel = found->text->kernel;
    if (name->kind != YK_TOKEN_NAME || yk_is(name - 1, ". ->"))
        return false;
    if (name->symbol)
        return name->symbol->kind == YK_DECLARES_FUNCTION &&
               !yk_is_definition(name->symbol->principal);
    for (int axis = 0; axis < kernel->rank; axis++)
        if (yk_is(name, kernel->indices[axis]) &&
            !yk_section_is_shared(yk_section_of(found->text, name)))
            return false;
    /* A tag is known if it has a definition. */
    for (const yk_token *tag = found->text->tokens.items; tag <= name; tag++)
        if (yk_same_spelling(tag, name) && yk_is(tag + 1, "{"))
            return false;
    return !yk_param_named(found->text, name) && !yk_library_has(found->language, name) &&
           strncmp(name->start, "yk_", 3) != 0;
}

static bool cause_names(const fault *found, const yk_token *name)
{
    for (const char *at = found->cause; (at = strpbrk(at, "'\" ")) != NULL; at++)
        if (strncmp(at + 1, name->start, name->length) == 0 && at[1 + name->length] &&
            strchr("'\"", at[1 + name->length]))
            return true;
    return false;
}

/* Compilers may point beside the name that they do not know. */
static yk_token *find_unknown(const fault *found)
{
    const yk_token *end = end_of_statement(found->token);
    for (yk_token *at = start_of_statement(found->token); at < end; at++)
        if (is_unknown(found, at) && (at == found->token || cause_names(found, at)))
            return at;
    return NULL;
}

static bool add_missing_block(message *to, const fault *found, const yk_token *name)
{
    const yk_text *text = found->text;
    const yk_section *section = yk_section_of(text, name);
    const yk_text_symbol *later = name->symbol ? NULL : yk_file_scope_symbol(text, name);
    const char *listed = later ? yk_section_name(text, yk_section_of(text, later->name)) : NULL;
    const yk_token *block = later ? NULL : yk_origin_block_with(&found->origin, name);
    if (listed)
        add(to, "\n'%.*s' is in the shared block '%s': move (uses, %s)", SPELLING(name), listed,
            listed);
    else if (block && !(found->origin.name && yk_is(block, found->origin.name)))
        add(to, "\n'%.*s' is in the shared block '%.*s': add (uses, %.*s) to the kernel's parts",
            SPELLING(name), SPELLING(block), SPELLING(block));
    else
        return false;
    if (yk_section_is_shared(section) && found->origin.name)
        add(to, " before (uses, %s)", found->origin.name);
    add(to, ".");
    return true;
}

static void add_cure_for_unknown(message *to, const fault *found, const yk_token *name)
{
    if (add_missing_block(to, found, name))
        return;
    add(to,
        "\nA body sees only its parameters, macros and YK_SHARED blocks, and '%.*s' is none of "
        "those. ",
        SPELLING(name));
    if (yk_is(name + 1, "(") || name[1].kind == YK_TOKEN_NAME ||
        yk_section_of(found->text, name)->is_type || yk_is(name - 1, "struct enum"))
        add(to, "Define it in a YK_SHARED block");
    else
        add(to, "Pass a variable as a (value, T, name) parameter or as an array. Put a constant, "
                "an enum or a type in a YK_SHARED block");
    add(to, ", and list that block with (uses, block).");
}

/* Whether it is C, or GNU's, that the translation leaves as it is and NVRTC refuses. */
static bool needs_c(const fault *found, const yk_token *token)
{
    return yk_is(token, "_Generic typeof __typeof __typeof__ __auto_type") ||
           yk_starts(token, "( {") || yk_starts(token, "] ) {") || yk_starts(token, "{ [") ||
           ((yk_starts(token, "{ .") || yk_starts(token, ", .")) && strstr(found->cause, "design"));
}

static bool is_from_cpp_library(const fault *found, const yk_token *token)
{
    return yk_starts(token, "std ::") && !yk_library_has(found->language, token + 2);
}

/* Whether it is C++ that the translation leaves as it is. */
static bool needs_cpp(const fault *found, const yk_token *token)
{
    const yk_text_symbol *symbol = token->symbol;
    if (symbol && yk_is(token + 1, "{") && token->kind == YK_TOKEN_NAME)
        return token[-1].kind != YK_TOKEN_KEYWORD || !yk_is(token - 1, "struct union enum");
    if (symbol && symbol->name == token)
        return symbol->is_reference ||
               (symbol->kind == YK_DECLARES_PARAMETER && yk_is(symbol->end, "=")) ||
               (symbol->kind == YK_DECLARES_MEMBER && yk_is(symbol->end, "=")) ||
               (symbol->kind != YK_DECLARES_FUNCTION && yk_is(token + 1, "("));
    if (yk_is(token, "::"))
        return !yk_library_has(found->language, token + 1);
    return yk_is(token, "auto") || yk_starts(token, "= [") ||
           (yk_is(token, ":") && yk_is(token + token->to_enclosing - 1, "for") &&
            token[-1].symbol && token[-1].symbol->name == token - 1) ||
           (yk_is_cpp_keyword(token) &&
            !yk_is(token, "constexpr static_cast static_assert noexcept nullptr and or not xor"));
}

static bool statement_has(const fault *found, bool (*test)(const fault *, const yk_token *))
{
    const yk_token *end = end_of_statement(found->token);
    for (const yk_token *at = start_of_statement(found->token); at < end; at++)
        if (test(found, at))
            return true;
    return false;
}

static void add_cure(message *to, const fault *found)
{
    const bool is_subscript = yk_is(found->token + found->token->to_enclosing, "[");
    const yk_token *unknown = find_unknown(found);
    if (strstr(found->cause, "layout on this device"))
        add(to, "\nA device does not see a pragma or a compiler's flag that packs a struct. Give "
                "it members of fixed width, in an order that needs no packing.");
    else if (strstr(found->cause, "yk_needs_double"))
        add(to, "\nThis device has no double, and C++ computes this function in double unless all "
                "its arguments are floats: call its float version, such as sqrtf.");
    else if (found->text->is_cpp && statement_has(found, is_from_cpp_library))
        add(to, "\nOf C++'s library, a device has only the functions of <cmath>, abs, memcpy, "
                "memmove and memset: write this one in a YK_SHARED block.");
    else if (found->text->is_cpp && !found->language->is_cpp && statement_has(found, needs_cpp))
        add(to, "\nOpenCL takes C, and this is C++: use pointers for references, name each type, "
                "and write plain functions for templates, members, lambdas and operators.");
    else if (!unknown && found->language->is_cpp && statement_has(found, needs_c))
        add(to, "\nCUDA is C++: it has no _Generic, no compound literal of an array and no GNU "
                "extension, and wants designated initialisers in the members' order.");
    else if (unknown)
        add_cure_for_unknown(to, found, unknown);
    else if (strstr(found->cause, "address space"))
        add(to, "\nIn OpenCL a pointer points only into arrays and scratch, only to local "
                "variables, or only into shared tables. Use one pointer for each, and mark one "
                "into an array or scratch with YK_GLOBAL: `YK_GLOBAL const double *p`.");
    else if (strstr(found->cause, "pointers to functions"))
        add(to, "\nOpenCL has no pointers to functions: call the function by its name.");
    else if (strstr(found->cause, "variable length") ||
             (is_subscript && strstr(found->cause, "constant value")))
        add(to, "\nOn a device a local array has a constant length: use a (scratch, T, name) "
                "parameter.");
    else if (strstr(found->cause, "\"void *\"") || strstr(found->cause, "\"const void *\""))
        add(to, "\nCUDA is C++, which converts a void pointer only by a cast: add one.");
}

static yk_status report(fault *found, const char *heading, const char *cure)
{
    message said = {0};
    yk_origin_open(found->text, yk_section_of(found->text, found->token), &found->origin);
    add(&said, "%s:\n", heading);
    add_place_and_cause(&said, found);
    if (cure)
        add(&said, "\n%s", cure);
    else
        add_cure(&said, found);
    yk_origin_close(&found->origin);
    return YK_FAIL(YK_ERROR_BUILD, "%s", said.text);
}

/* ---- What Yoke refuses itself ---- */

/* A device would take a std::complex argument for its real part. */
static bool may_take_std_complex(const yk_text *text, const yk_token *name)
{
    bool has_complex = false;
    for (int index = 0; index < text->kernel->param_count; index++)
        has_complex |= yk_type_is_complex(text->kernel->params[index].type);
    return text->is_cpp && has_complex && !name->symbol && yk_is(name + 1, "( )") &&
           yk_is(name, "abs fabs conj exp log log10 pow sqrt sin cos tan asin acos atan sinh cosh "
                       "tanh asinh acosh atanh");
}

/* Not so a constant that is converted at once, nor an alternative of a _Generic. */
static bool is_long_double(const yk_token *token)
{
    char suffix = '\0';
    if (token->kind == YK_TOKEN_NUMBER)
        return yk_literal_type_of(token->start) == YK_LITERAL_LONG_DOUBLE &&
               !((yk_is(token - 1, ")") || (yk_is(token - 1, "(") && yk_is(token + 1, ")"))) &&
                 yk_is(token - 2, "double float"));
    if (yk_starts(token, "long double") || yk_starts(token, "double long"))
        return !yk_is(token + 2, ":");
    return token->kind == YK_TOKEN_NAME && !token->symbol && yk_is(token + 1, "(") &&
           (yk_is(token, "__builtin_huge_vall") ||
            (yk_math_function_find(token->start, token->length, &suffix) && suffix == 'l'));
}

static bool is_changeable_static(const yk_text_symbol *symbol)
{
    return symbol->kind == YK_DECLARES_VARIABLE && !symbol->is_constant &&
           (symbol->is_static || !symbol->scope_end);
}

/* It is made a local constant, which would start with no value, or be gone once it is returned. */
static bool needs_static_storage(const yk_text *text, const yk_text_symbol *symbol)
{
    if (symbol->kind != YK_DECLARES_VARIABLE || !symbol->is_static || !symbol->scope_end)
        return false;
    for (const yk_text_symbol *each = text->symbols; each; each = each->previous)
        if (yk_is_definition(each) && each->levels > 0 && symbol->levels > 0 &&
            each->end < symbol->name && symbol->name < yk_skip(each->end))
            return true;
    return !yk_is(symbol->end, "= {");
}

/* The device would know only the user's function, where the host chooses between two. */
static bool overloads_the_library(const yk_language *language, const yk_text_symbol *symbol)
{
    return symbol->kind == YK_DECLARES_FUNCTION && yk_library_has(language, symbol->name) &&
           !yk_is(symbol->name, "exp10 exp10f sincos sincosf");
}

static bool overloads_another(const yk_text_symbol *symbol)
{
    for (const yk_text_symbol *other = symbol->previous; other && yk_is_definition(symbol);
         other = other->previous)
        if (yk_is_definition(other) && yk_same_spelling(other->name, symbol->name))
            return true;
    return false;
}

/* Sets the cause and returns the cure, or returns NULL. */
static const char *judge(fault *found)
{
    const yk_token *token = found->token;
    const yk_text_symbol *declared =
        token->symbol && token->symbol->name == token ? token->symbol : NULL;
    if (yk_starts(token, "std :: complex") || may_take_std_complex(found->text, token)) {
        found->cause = "of std::complex, devices have only the operators of parameters";
        return "Write the kernel in C, with <complex.h>; or keep the loop on cores with "
               "yk_devices(\"cpu\").";
    }
    if (is_long_double(token)) {
        found->cause = "devices have no long double";
        return "Use double, with its constants and functions; or keep the loop on cores with "
               "yk_devices(\"cpu\").";
    }
    if (yk_is(token, "__assert_fail")) {
        found->cause = "devices have no assert";
        return "Remove it, or compile with -DNDEBUG.";
    }
    if (yk_is(token, "__builtin_tgmath __tg_promote")) {
        found->cause = "devices have no <tgmath.h>";
        return "Include <math.h> in its place, and call sqrtf and its like for floats.";
    }
    if (declared && is_changeable_static(declared)) {
        found->cause = "a device cannot share a variable with the host";
        return "Make it `static const` (a pointer as `*const`), or pass it as a parameter.";
    }
    if (declared && !found->language->is_cpp && needs_static_storage(found->text, declared)) {
        found->cause = "OpenCL has no static variable in a function";
        return "Give it a value, and move it out of the function, into a YK_SHARED block.";
    }
    if (declared && found->text->is_cpp &&
        (overloads_the_library(found->language, declared) ||
         (!found->language->is_cpp && overloads_another(declared)))) {
        found->cause = "the device cannot choose among the overloads of this function";
        return "Give it a name of its own.";
    }
    return NULL;
}

yk_status yk_text_check(const yk_language *language, const yk_text *text)
{
    YK_EACH(yk_token, token, text->tokens) {
        if (yk_is_unused_function(text, token->declarator)) {
            token = yk_skip(token->declarator->end) - 1;
            continue;
        }
        fault found = {.language = language, .text = text, .token = token};
        const char *cure = judge(&found);
        if (cure) {
            char heading[64];
            snprintf(heading, sizeof heading, "it does not build for %s", language->name);
            return report(&found, heading, cure);
        }
    }
    return YK_OK;
}

/* ---- The compiler's log ---- */

/* Takes the prefixes off the user's names. */
static void copy_plainly(message *to, const char *from, size_t length)
{
    for (const char *end = from + length; from < end; from++) {
        const bool may_be_prefix = strncmp(from, "yku", 3) == 0 || strncmp(from, "ykt", 3) == 0;
        const size_t digits = may_be_prefix ? strspn(from + 3, "0123456789abcdef") : 0;
        if (may_be_prefix && from[3 + digits] == '_') {
            from += 3 + digits;
        } else if (strncmp(from, "ykx", 3) == 0 && strspn(from + 3, "0123456789abcdef") >= 2) {
            add(to, "%c", (char)strtol((char[]){from[3], from[4], '\0'}, NULL, 16));
            from += 4;
        } else {
            add(to, "%c", *from);
        }
    }
}

/* The line is "error: FILE:12:1: words", "FILE:12:1: error: words" or "FILE(12): error: words". A
 * name that the compiler suggests would be one of the device's. */
static void read_cause(message *cause, const char *error)
{
    const char *end = error + strcspn(error, "\n"), *words = strstr(error, ": ");
    words = words && words < end ? words + 2 : error;
    const char *second = strstr(words, ": "), *suggestion = strstr(words, "; did you mean");
    if (second && second < end && strncmp(words, YK_TEXT_FILE, strlen(YK_TEXT_FILE)) == 0)
        words = second + 2;
    copy_plainly(cause, words,
                 (size_t)((suggestion && suggestion < end ? suggestion : end) - words));
}

static yk_token *token_of_error(const yk_text *text, const char *log, const char *error)
{
    while (error > log && error[-1] != '\n')
        error--;
    const char *place = strstr(error, YK_TEXT_FILE);
    const size_t index = place ? strtoul(place + strlen(YK_TEXT_FILE ":"), NULL, 10) : 0;
    return index < text->tokens.count && text->tokens.items[index].kind != YK_TOKEN_END
               ? &text->tokens.items[index]
               : NULL;
}

yk_status yk_explain_build(const yk_language *language, const yk_kernel *kernel, yk_status status)
{
    if (status != YK_ERROR_BUILD)
        return status;
    yk_kept_message kept;
    yk_message_keep(&kept);
    const char *log = strchr(kept.text, '\n'), *error = log ? strstr(log, "error") : NULL;
    yk_text text;
    message cause = {0};
    fault found = {.language = language, .text = &text, .cause = cause.text};
    if (yk_text_read(kernel, &text) == YK_OK && error)
        found.token = token_of_error(&text, log, error);
    if (found.token) {
        read_cause(&cause, error);
        kept.text[strcspn(kept.text, "(\n") - 1] = '\0';
        status = report(&found, kept.text, NULL);
    } else {
        copy_plainly(&cause, kept.text, strlen(kept.text));
        yk_message_set(cause.text);
    }
    yk_text_free(&text);
    return status;
}
