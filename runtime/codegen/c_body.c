#include "codegen/c_body.h"

#include "analysis/analysis.h"
#include "base/status.h"
#include "model/math_functions.h"
#include "model/token.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each has one right result. A compiler may work out a call of any other function itself, or
 * replace it, and the result then differs in its last bit from the C library's. */
static const char exact_functions[] =
    "sqrt fabs fma ceil floor trunc round rint nearbyint lrint llrint lround llround copysign fmod "
    "remainder remquo fdim fmin fmax frexp modf ldexp scalbn scalbln logb ilogb nextafter nan inf "
    "huge_val abs labs llabs memcpy memmove memset fpclassify isfinite isinf isinf_sign isnan "
    "isnormal signbit isgreater isgreaterequal isless islessequal islessgreater isunordered expect "
    "prefetch clz clzll ctz ctzll ffs ffsll popcount popcountll parity parityll bswap16 bswap32 "
    "bswap64 min max clamp swap numeric_limits nullptr yk_a yk_b size_t ptrdiff_t int8_t int16_t "
    "int32_t int64_t uint8_t uint16_t uint32_t uint64_t creal cimag conj complex";

typedef struct examination {
    const yk_kernel_info *kernel;
    const yk_syntax *syntax;
    bool *followed; /* for each symbol */
    uint64_t seen;  /* the parameters that have had an element */
    yk_c_body *body;
    bool in_function;
} examination;

__attribute__((format(printf, 2, 3))) static void object(yk_c_body *body, const char *format, ...)
{
    if (body->obstacle[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(body->obstacle, sizeof body->obstacle, format, arguments);
    va_end(arguments);
}

/* ---- Elements ---- */

static bool is_index(const yk_node *node, int axis)
{
    return node->kind == YK_NODE_NAME && node->symbol->kind == YK_SYMBOL_INDEX &&
           node->symbol->position == axis;
}

static bool is_fixed_along(const yk_node *node, int axis, bool trusts_locals)
{
    YK_EACH_CHILD(child, node)
    if (!is_fixed_along(child, axis, trusts_locals))
        return false;
    return !is_index(node, axis) &&
           (trusts_locals || node->kind != YK_NODE_NAME || node->symbol->kind != YK_SYMBOL_LOCAL);
}

/* Whether it is the index plus something else. */
static bool follows(const yk_node *node, int axis)
{
    if (node->kind != YK_NODE_BINARY ||
        (node->operation != YK_OP_ADD && node->operation != YK_OP_SUBTRACT))
        return is_index(node, axis);
    const yk_node *left = node->child, *right = left->next;
    return (follows(left, axis) && is_fixed_along(right, axis, false)) ||
           (node->operation == YK_OP_ADD && follows(right, axis) &&
            is_fixed_along(left, axis, false));
}

/* `index` is the element's on the loop's first axis. */
static void note_lead(yk_c_body *body, const yk_node *element, const yk_node *index)
{
    const int position = element->symbol->position;
    const yk_node *first = element->child;
    if (first && first->kind == YK_NODE_INTEGER && (uint64_t)first->number < 32)
        body->planes[position] |= 1U << first->number;
    if (index->kind == YK_NODE_BINARY && index->operation == YK_OP_ADD &&
        is_index(index->child, 0) && index->child->next->kind == YK_NODE_INTEGER)
        body->lead[position] = (int)yk_clamp(index->child->next->number, body->lead[position], 64);
}

static void note_element(examination *of, const yk_node *element)
{
    const int rank = of->kernel->source.rank;
    const uint64_t bit = (uint64_t)1 << element->symbol->position;
    const bool escapes = element->use >= YK_TOUCHES;
    bool ends_at_indices = !escapes, is_along = !escapes;
    int axis = rank - element->rank;
    YK_EACH_CHILD(index, element)
    {
        ends_at_indices &= axis < 0 || is_index(index, axis);
        is_along &= index->next ? is_fixed_along(index, rank - 1, true) : follows(index, rank - 1);
        if (axis++ == 0)
            note_lead(of->body, element, index);
    }
    yk_c_body *body = of->body;
    if (element->use != YK_WRITES)
        body->read |= bit;
    /* In C++, what looks like a read may bind a reference. */
    if ((element->use != YK_READS || of->kernel->source.overloaded_math) &&
        of->kernel->source.params[element->symbol->position].kind != YK_PARAM_IN)
        body->written |= bit;
    body->off_centre |= ends_at_indices && element->rank == rank ? 0 : bit;
    body->off_planes |= ends_at_indices && element->rank == rank + 1 ? 0 : bit;
    body->across_rows |= is_along ? 0 : bit;
    body->repeated |= of->seen & bit;
    of->seen |= bit;
}

/* ---- Names ---- */

static bool is_exact(const char *name, size_t length)
{
    static const char prefix[] = "__builtin_";
    if (length > strlen(prefix) && strncmp(name, prefix, strlen(prefix)) == 0)
        return is_exact(name + strlen(prefix), length - strlen(prefix));
    return memmem(name, length, "_yk_", 4) || yk_list_has(exact_functions, name, length) ||
           (strchr("fl", name[length - 1]) && yk_list_has(exact_functions, name, length - 1));
}

static bool is_extreme(const yk_symbol *function)
{
    return yk_list_has("fmin fmax fminf fmaxf __builtin_fmin __builtin_fmax __builtin_fminf "
                       "__builtin_fmaxf",
                       function->name, (size_t)function->length);
}

static bool may_change_arguments(const yk_symbol *function)
{
    for (const yk_node *param = function->definition->child->next; param; param = param->next)
        if (param->symbol->type.is_pointer || param->symbol->type.is_array ||
            param->symbol->type.is_reference)
            return true;
    return false;
}

static void visit(examination *of, const yk_node *node, bool in_index);

static void note_name(examination *of, const yk_symbol *symbol)
{
    if (symbol->kind == YK_SYMBOL_STANDARD && !is_exact(symbol->name, (size_t)symbol->length))
        object(of->body, "it uses %.*s, whose result may depend on the compiler", symbol->length,
               symbol->name);
    if (symbol->kind == YK_SYMBOL_STANDARD && is_extreme(symbol))
        of->body->keeps_compiler |=
            of->in_function || !of->body->has_own_extremes || *symbol->name == '_';
    if (symbol->kind != YK_SYMBOL_FUNCTION && symbol->kind != YK_SYMBOL_STATIC)
        return;
    for (; symbol && !of->followed[symbol - of->syntax->symbols]; symbol = symbol->overload) {
        of->followed[symbol - of->syntax->symbols] = true;
        if (!symbol->definition)
            continue;
        of->body->keeps_compiler |= symbol->kind == YK_SYMBOL_FUNCTION && !symbol->type.is_void &&
                                    may_change_arguments(symbol);
        const bool was_in_function = of->in_function;
        of->in_function = true;
        visit(of, symbol->definition, false);
        of->in_function = was_in_function;
    }
}

/* ---- Any node ---- */

/* As YK_REDUCE_AT writes it. */
static bool is_in_array_reduction(const yk_node *node)
{
    return node->kind == YK_NODE_SUBSCRIPT && node->child->kind == YK_NODE_NAME &&
           node->child->symbol->kind == YK_SYMBOL_STANDARD;
}

static bool is_in_table(const yk_node *node)
{
    while (node->kind == YK_NODE_SUBSCRIPT)
        node = node->child;
    return node->kind == YK_NODE_NAME && node->symbol->kind == YK_SYMBOL_STATIC;
}

/* Whether consecutive trips of a loop could only write it to consecutive places. */
static bool is_simple_target(const yk_node *target)
{
    if (target->kind == YK_NODE_MEMBER)
        return target->child->kind == YK_NODE_NAME && !target->child->symbol->type.is_pointer;
    return target->kind != YK_NODE_SUBSCRIPT || is_in_array_reduction(target) ||
           (target->child->kind == YK_NODE_NAME && target->child->symbol->type.is_array &&
            target->child->next->kind != YK_NODE_BINARY);
}

static bool is_real_loop(const yk_node *node)
{
    return node->kind == YK_NODE_LOOP &&
           (node->child->kind != YK_NODE_INTEGER || node->child->number != 0);
}

static void visit(examination *of, const yk_node *node, bool in_index)
{
    yk_c_body *body = of->body;
    if (node->kind == YK_NODE_ELEMENT)
        note_element(of, node);
    if (node->kind == YK_NODE_NAME)
        note_name(of, node->symbol);
    body->has_loop |= is_real_loop(node);
    body->has_memory |=
        node->kind == YK_NODE_ADDRESS || node->kind == YK_NODE_MEMBER ||
        node->kind == YK_NODE_OPAQUE ||
        (node->kind == YK_NODE_SUBSCRIPT && !is_in_table(node) && !is_in_array_reduction(node));
    body->interleaves |= node->kind == YK_NODE_OPAQUE ||
                         (node->kind == YK_NODE_ASSIGN && !is_simple_target(node->child));
    body->subtracts |=
        node->kind == YK_NODE_OPAQUE || (!in_index && node->operation == YK_OP_SUBTRACT);
    const bool compares = node->operation == YK_OP_REMAINDER ||
                          (node->operation >= YK_OP_EQUAL && node->operation <= YK_OP_AT_LEAST);
    body->compares |= compares;
    body->computes_with_index |=
        !in_index && node->kind == YK_NODE_NAME && node->symbol->kind == YK_SYMBOL_INDEX;
    in_index =
        node->kind == YK_NODE_ELEMENT || (in_index && !compares && node->kind != YK_NODE_CALL);
    YK_EACH_CHILD(child, node)
    visit(of, child, in_index);
}

/* The reductions' functions come last among the shared declarations. Any other opaque one may be a
 * template or an operator that the body uses. */
static void visit_unnamed(examination *of)
{
    int reductions = 0, opaque = 0;
    for (int index = 0; index < of->kernel->source.param_count; index++)
        reductions += yk_param_reduces(&of->kernel->source.params[index]);
    YK_EACH_CHILD(declaration, of->syntax->shared)
    if (declaration->kind == YK_NODE_OPAQUE) {
        opaque++;
        YK_EACH_CHILD(name, declaration)
        visit(of, name, false);
    }
    if (opaque > reductions)
        of->body->has_memory = of->body->interleaves = of->body->subtracts =
            of->body->keeps_compiler = true;
}

/* ---- The kernel ---- */

/* The words that YK_KERNEL has left on how the program was compiled. */
static bool was_built_with(const yk_kernel *kernel, const char *word)
{
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        if (part->kind == YK_PART_BODY && part->entry &&
            yk_list_has(part->entry, word, strlen(word)))
            return true;
    return false;
}

static bool has_pragma_but_to_unroll(const yk_kernel *kernel)
{
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        for (const char *at = yk_part_is_source(part) ? part->text : ""; *at;
             at += yk_token_length(at)) {
            const char *string = yk_tokens_match(at, "_Pragma (");
            if (string ? !memmem(string, strcspn(string, ")"), "unroll", strlen("unroll"))
                       : yk_tokens_match(at, "# pragma") != NULL)
                return true;
        }
    return false;
}

/* Goes by the last word of the type's name. */
static bool is_named_in_text(const yk_kernel *kernel, const yk_param *param)
{
    const char *type = yk_kernel_type_text(kernel, (int)(param - kernel->params));
    const char *blank = strrchr(type, ' ');
    return yk_kernel_mentions(kernel, blank ? blank + 1 : type);
}

static void note_description(const yk_kernel_info *info, yk_c_body *body)
{
    const yk_kernel *kernel = &info->source;
    body->is_by_gcc = was_built_with(kernel, "gcc");
    body->is_by_clang = was_built_with(kernel, "clang");
#ifdef __x86_64__
    body->has_own_extremes = body->is_by_gcc;
#endif
    body->may_jam = !info->uses_complex;
    /* Compilers divide complex numbers in different ways. */
    body->keeps_compiler = body->subtracts = info->uses_complex;
    body->has_signed_char = was_built_with(kernel, "signed-char");
    body->has_unsigned_char = was_built_with(kernel, "unsigned-char");
    body->has_narrow_types =
        yk_kernel_mentions(kernel, "float int unsigned int32_t uint32_t short char bool _Bool");
    for (const yk_param *param = kernel->params; param < kernel->params + kernel->param_count;
         param++) {
        body->has_real_reduction |= yk_param_reduces(param) && param->type >= YK_F32;
        body->may_jam &= !yk_param_is_atomic(param) && yk_type_is_number(param->type);
        body->has_struct |= yk_type_is_struct(param->type);
        body->interleaves |= yk_type_is_compound(param->type);
        if (yk_type_is_struct(param->type) && !is_named_in_text(kernel, param))
            object(body, "no shared block has the type of '%s'", param->name);
        if (yk_type_is_complex(param->type) && kernel->overloaded_math)
            object(body, "it has a complex parameter in C++");
        if (param->type == YK_C32 && param->kind == YK_PARAM_REDUCTION)
            object(body, "it reduces a float _Complex");
        if (yk_param_is_counter(param))
            object(body, "it has a fetch_add parameter");
    }
    if (was_built_with(kernel, "fast-math") && !info->allows_fma)
        object(body, "under -ffast-math, a variant would round differently");
    if (was_built_with(kernel, "hides-math") && yk_kernel_mentions(kernel, YK_PROBED_MATH_))
        object(body, "its namespace hides a function of <math.h>");
    if (has_pragma_but_to_unroll(kernel))
        object(body, "it has a pragma, whose effect depends on the program's flags");
}

yk_status yk_c_body_examine(const yk_kernel_info *kernel, yk_c_body *body)
{
    *body = (yk_c_body){0};
    if (!kernel->analysis || kernel->has_cpu_version) {
        object(body, "it runs a hand-written version");
        return YK_OK;
    }
    const yk_symbol *outside = kernel->analysis->outside.used;
    if (outside)
        object(body, "it uses the outside name '%.*s'", outside->length, outside->name);
    if (kernel->analysis->traits.has_large_array)
        object(body, "it has a large local array, or one of unknown length");
    note_description(kernel, body);
    const yk_syntax *syntax = &kernel->analysis->syntax;
    examination of = {kernel, syntax, calloc(syntax->symbol_count, sizeof(bool)), 0, body, false};
    if (!of.followed)
        return YK_OUT_OF_MEMORY();
    visit(&of, syntax->body, false);
    visit_unnamed(&of);
    free(of.followed);
    body->interleaves |= body->has_loop && yk_kernel_mentions(&kernel->source, "struct");
    body->jam_count = body->obstacle[0] || !body->may_jam ? 0 : yk_jam_find(kernel, body->jams);
    return YK_OK;
}
