#include "model/doubles.h"

#include "model/kernel.h"
#include "model/literal.h"
#include "model/math_functions.h"
#include "model/token.h"

#include <string.h>

static size_t length_of(const char *token)
{
    const size_t number = yk_literal_length(token);
    return number ? number : yk_token_length(token);
}

static const char *next(const char *token)
{
    token += length_of(token);
    return token + strspn(token, " \t\n");
}

static bool is_in(const char *token, const char *list)
{
    return yk_list_has(list, token, length_of(token));
}

static bool are_equal(const char *one, const char *other)
{
    return length_of(one) == length_of(other) && memcmp(one, other, length_of(one)) == 0;
}

/* Steps over one token, or over brackets with all that is in them. */
static const char *skip(const char *token)
{
    int depth = 0;
    do {
        depth += is_in(token, "( [ {") - is_in(token, ") ] }");
        token = next(token);
    } while (*token && depth > 0);
    return token;
}

/* ---- C++'s overloads, which compute in double unless their arguments are floats. A call that is
 * wrongly taken for a float one fails to build on a device without double. ---- */

static bool is_float(const yk_kernel *kernel, const char *name);

/* Goes by the last type before the name's first appearance. */
static bool is_declared_float(const yk_kernel *kernel, const char *name)
{
    const char *type = NULL;
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        for (const char *at = yk_part_is_source(part) ? part->text : ""; *at; at = next(at)) {
            if (are_equal(at, name))
                return type && (is_in(type, "float float_t auto") || is_float(kernel, type));
            if (yk_is_word_character(*at) && !is_in(next(at), "const") &&
                (yk_is_word_character(*next(at)) || is_in(at, "float")))
                type = at;
        }
    return false;
}

static bool is_float(const yk_kernel *kernel, const char *name)
{
    if (yk_literal_length(name))
        return yk_literal_type_of(name) == YK_LITERAL_FLOAT;
    if (!yk_is_word_character(*name) || is_in(name, "char short int long unsigned bool") ||
        (length_of(name) > 2 && strncmp(name + length_of(name) - 2, "_t", 2) == 0))
        return is_in(name, "float_t");
    for (int axis = 0; axis < kernel->rank; axis++)
        if (are_equal(name, kernel->indices[axis]))
            return false;
    for (const yk_param *param = kernel->params; param < kernel->params + kernel->param_count;
         param++) {
        const size_t length = strlen(param->name);
        if (strncmp(name, param->name, length) == 0 &&
            (length_of(name) == length || is_in(name + length, "_yk_base")))
            return param->type == YK_F32;
    }
    char suffix = '\0';
    if (yk_math_function_find(name, length_of(name), &suffix) && *next(name) == '(')
        return true;
    return is_in(name, "float yk_a yk_b __builtin_inff __builtin_huge_valf") ||
           is_declared_float(kernel, name);
}

/* Looks for a float in the argument at `*at`, and steps to the comma or parenthesis after it. */
static bool has_float(const yk_kernel *kernel, const char **at)
{
    bool found = false;
    const char *end = *at;
    while (*end && !is_in(end, ", )"))
        end = skip(end);
    while (*at < end && !found) {
        const bool casts = **at == '(' && is_in(next(*at), "char short int long unsigned int32_t "
                                                           "int64_t uint32_t uint64_t size_t");
        found = is_float(kernel, *at);
        if (casts)
            *at = skip(skip(*at));
        else
            *at = **at == '[' ? skip(*at) : next(*at);
    }
    *at = end;
    return found;
}

static bool calls_double_function(const yk_kernel *kernel, const char *name)
{
    char suffix = '\0';
    const char *at = yk_tokens_match(next(name), ") (") ? next(next(name)) : next(name);
    const yk_math_function *function =
        *at == '(' ? yk_math_function_find(name, length_of(name), &suffix) : NULL;
    if (!function || suffix)
        return is_in(name, "nexttowardf");
    if (!kernel->overloaded_math || function->real_count == 0 || is_in(name, "nexttoward exp10"))
        return true;
    for (int argument = 0; argument < function->real_count; argument++) {
        at = next(at);
        if (!has_float(kernel, &at))
            return true;
    }
    return false;
}

/* ---- The text ---- */

/* Steps over "float) 0.1" and "float x = 0.1", which compute nothing in double. */
static const char *skip_narrowed_constant(const char *at)
{
    if (!is_in(at, "float"))
        return at;
    const bool casts = *next(at) == ')';
    const char *number = casts ? next(next(at)) : next(next(next(at)));
    number = *number == '-' ? next(number) : number;
    const bool alone = casts || (*next(next(at)) == '=' && is_in(next(number), "; ,"));
    return alone && yk_literal_length(number) ? number : at;
}

static bool text_uses_doubles(const yk_kernel *kernel, const char *text)
{
    for (const char *at = text; *at; at = next(skip_narrowed_constant(at)))
        if (yk_literal_length(at)
                ? yk_literal_type_of(at) > YK_LITERAL_FLOAT && !yk_literal_is_imaginary_float(at)
                : is_in(at, "double double_t __builtin_huge_val __builtin_inf __builtin_nan") ||
                      (is_in(at, YK_DOUBLE_COMPLEX_FUNCTIONS) && *next(at) == '(') ||
                      calls_double_function(kernel, at))
            return true;
    return false;
}

bool yk_kernel_uses_doubles(const yk_kernel *kernel)
{
    for (const yk_param *param = kernel->params; param < kernel->params + kernel->param_count;
         param++)
        if (param->type == YK_F64 || param->type == YK_C64 ||
            (yk_param_reduces(param) && text_uses_doubles(kernel, yk_reduction_text(param))))
            return true;
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        if (yk_part_is_source(part) && text_uses_doubles(kernel, part->text))
            return true;
    return false;
}
