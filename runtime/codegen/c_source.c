#include "codegen/c_source.h"

#include "base/numbers.h"
#include "base/status.h"
#include "codegen/text.h"
#include "model/token.h"
#include "model/type.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The program's compiler has seen more headers, but most of them are slow to read. */
static const struct {
    const char *name;
    bool is_for_cpp;
    const char *words; /* that call for it */
} headers[] = {
    {"string.h", false, "memcpy memmove memset"},
    {"stdlib.h", false, "abs labs llabs"},
    {"algorithm", true, "min max clamp"},
    {"utility", true, "swap"},
    {"limits", true, "numeric_limits"},
    {"cstdint", true, "std"},
    {"cstddef", true, "std"},
    {"cstring", true, "memcpy memmove memset"},
    {"math.h", true,
     "abs sqrt fabs fma ceil floor trunc round rint nearbyint lrint llrint lround llround copysign "
     "fmod remainder remquo fdim fmin fmax frexp modf ldexp scalbn scalbln logb ilogb nextafter "
     "fpclassify isfinite isinf isnan isnormal signbit isgreater isgreaterequal isless islessequal "
     "islessgreater isunordered sqrtf fabsf fmaf ceilf floorf truncf roundf rintf nearbyintf "
     "lrintf llrintf lroundf llroundf copysignf fmodf remainderf remquof fdimf fminf fmaxf frexpf "
     "modff ldexpf scalbnf scalblnf logbf ilogbf nextafterf nan nanf"}};

/* The same layouts as in yoke/types.h and yoke/kernel.h. */
static const char declarations[] =
    "#include <stddef.h>\n#include <stdint.h>\n"
    "#ifndef __cplusplus\n#include <math.h>\n#include <stdbool.h>\n"
    "#define typeof(...) __typeof__(__VA_ARGS__)\n#endif\n"
    "typedef struct { int rank; struct { int64_t begin, end; } axis[4]; } yk_box;\n"
    "typedef struct { void *data; int64_t offset, stride[4]; yk_box box; } yk_view;\n"
    "typedef struct { yk_box range; int64_t step[3]; const yk_view *views; } yk_launch_start;\n"
    "typedef union { yk_launch_start start; char whole[YK_LAUNCH_BYTES]; } yk_launch;\n"
    "typedef struct { int64_t stride0, stride1, stride2, stride3; } yk_layout;\n"
    "#define yk_at1(site, at, i) ((int64_t)(i) * (at).stride0)\n"
    "#define yk_at2(site, at, i, j) (yk_at1(, at, i) + (int64_t)(j) * (at).stride1)\n"
    "#define yk_at3(site, at, i, j, k) (yk_at2(, at, i, j) + (int64_t)(k) * (at).stride2)\n"
    "#define yk_at4(site, at, i, j, k, l) (yk_at3(, at, i, j, k) + (int64_t)(l) * (at).stride3)\n"
    "#define yk_covers(box, own, launch, of_loop) "
    "((box)->axis[own].begin <= (launch)->start.range.axis[of_loop].begin && "
    "(box)->axis[own].end >= (launch)->start.range.axis[of_loop].end)\n"
    "static inline int64_t yk_view_end(const yk_view *view) {\n"
    "    int64_t end = view->offset + 1;\n"
    "    for (int axis = 0; axis < view->box.rank; axis++) {\n"
    "        if (view->box.axis[axis].end <= view->box.axis[axis].begin) return 0;\n"
    "        end += (view->box.axis[axis].end - 1) * view->stride[axis]; }\n"
    "    return end; }\n";

_Static_assert(YK_MAX_AXES == 4 && YK_MAX_LOOP_AXES == 3 &&
                   sizeof(yk_view) == 6 * sizeof(int64_t) + sizeof(yk_box) &&
                   offsetof(yk_launch, views) == sizeof(yk_box) + 3 * sizeof(int64_t),
               "the generated declarations must match");

static const char *total_type(const yk_c_operand *operand)
{
    return yk_param_is_float_sum(operand->param) ? "double" : yk_c_type_of(operand);
}

/* ---- File scope ---- */

static void write_headers(const yk_c_writer *to)
{
    for (size_t index = 0; index < sizeof headers / sizeof *headers; index++)
        for (int loop = 0; loop < to->loops->count; loop++)
            if ((!headers[index].is_for_cpp || yk_c_is_cpp(to->loops)) &&
                yk_kernel_mentions(&to->loops->kernels[loop]->source, headers[index].words))
                fprintf(to->out, "#include <%s>\n", headers[index].name);
    for (int loop = 0; loop < to->loops->count; loop++)
        if (to->loops->kernels[loop]->uses_complex)
            fputs("#include <complex.h>\n#undef I\n#undef complex\n", to->out);
    fprintf(to->out, "#define YK_LAUNCH_BYTES %zu\n#define YK_LANES %d\n%s", sizeof(yk_launch),
            to->lanes, declarations);
}

/* Fused C++ kernels have a namespace each, so that one's overloads do not reach another's body. */
static bool has_namespaces(const yk_c_loops *loops)
{
    return loops->count > 1 && yk_c_is_cpp(loops);
}

static void open_namespace(const yk_c_writer *to, int loop)
{
    if (has_namespaces(to->loops))
        fprintf(to->out, "using namespace yk_loop%d;\n", loop);
}

static bool has_block(const yk_kernel *kernel, const char *text)
{
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        if (part->kind == YK_PART_SHARED && strcmp(part->text, text) == 0)
            return true;
    return false;
}

static bool is_written_already(const yk_c_loops *loops, int loop, const char *block)
{
    for (int earlier = 0; earlier < loop && !has_namespaces(loops); earlier++)
        if (has_block(&loops->kernels[earlier]->source, block))
            return true;
    return false;
}

static bool is_mentioned(const yk_c_loops *loops, int after, const yk_token *name)
{
    char word[128];
    snprintf(word, sizeof word, "%.*s", (int)name->length, name->start);
    for (int loop = after + 1; loop < loops->count; loop++) {
        const yk_kernel_info *kernel = loops->kernels[loop];
        if (yk_tokens_occur(kernel->body, word))
            return true;
        for (int index = 0; index < kernel->source.part_count; index++) {
            const yk_part *part = &kernel->source.parts[index];
            if (part->kind == YK_PART_SHARED &&
                !has_block(&loops->kernels[after]->source, part->text) &&
                yk_tokens_occur(part->text, word))
                return true;
        }
        for (int index = 0; index < kernel->source.param_count; index++)
            if (yk_param_reduces(&kernel->source.params[index]) &&
                yk_tokens_occur(yk_reduction_text(&kernel->source.params[index]), word))
                return true;
    }
    return false;
}

/* Leaves out the functions that are for the host alone, which may use any of the program's names.
 */
static void write_block(const yk_c_writer *to, int loop, const yk_text *text,
                        const yk_section *section)
{
    const char *rest = section->part->text;
    for (yk_token *at = yk_first_token(text, section); at->kind != YK_TOKEN_END; at = yk_skip(at)) {
        const yk_text_symbol *function = at->declarator;
        if (!function || at != function->specifiers || !yk_is_unused_function(text, function) ||
            is_mentioned(to->loops, loop, function->name) || yk_is(at - 1, ">"))
            continue;
        fprintf(to->out, "%.*s", (int)(at->start - rest), rest);
        at = function->end;
        rest = at[at->to_partner].start + 1;
    }
    fprintf(to->out, "%s\n", rest);
}

static void write_combiner(const yk_c_writer *to, const char *name, const char *type,
                           const yk_c_operand *operand)
{
    fprintf(to->out, "static inline %s %s%d(%s yk_a, %s yk_b) {\n", type, name,
            yk_c_number(to->loops, operand), type, type);
    open_namespace(to, operand->loop);
    fprintf(to->out, "return (%s)%s; }\n", type, yk_reduction_text(operand->param));
}

/* A variant runs on private copies only. */
static void write_update(const yk_c_writer *to, const yk_c_operand *operand)
{
    const char *type = total_type(operand);
    const int number = yk_c_number(to->loops, operand);
    fprintf(to->out, "static inline void yk_update%d(%s *to, %s x) { *to = yk_add%d(*to, x); }\n",
            number, type, type, number);
}

/* The program may have packed the struct by a pragma. The variant then fails to compile. */
static void write_layout_check(const yk_c_writer *to, const yk_c_operand *operand)
{
    const yk_type type = operand->param->type;
    fprintf(to->out,
            "%s(sizeof(%s) == %" PRId64 " && __alignof__(%s) == %" PRId64 ", \"layout\");\n",
            yk_c_is_cpp(to->loops) ? "static_assert" : "_Static_assert", operand->struct_name,
            yk_type_size(type), operand->struct_name, yk_type_alignment(type));
}

static yk_status write_file_scope(const yk_c_writer *to, int loop)
{
    yk_text text;
    const yk_status status = yk_text_read(&to->loops->kernels[loop]->source, &text);
    if (has_namespaces(to->loops))
        fprintf(to->out, "namespace yk_loop%d {\n", loop);
    YK_EACH(const yk_section, section, text.sections)
        if (status == YK_OK && yk_section_is_shared(section) &&
            !is_written_already(to->loops, loop, section->part->text))
            write_block(to, loop, &text, section);
    yk_text_free(&text);
    if (has_namespaces(to->loops))
        fputs("}\n", to->out);
    YK_EACH_C_OPERAND(operand, to->loops)
    if (operand->loop == loop && operand->struct_name)
        write_layout_check(to, operand);
    YK_EACH_C_OPERAND(operand, to->loops)
    if (operand->loop == loop && yk_param_reduces(operand->param)) {
        write_combiner(to, "yk_combine", yk_c_type_of(operand), operand);
        write_combiner(to, "yk_add", total_type(operand), operand);
        if (yk_param_is_atomic(operand->param))
            write_update(to, operand);
    }
    return status;
}

/* Only bodies have them, so they come after the shared blocks. */
static void write_own_extremes(const yk_c_writer *to)
{
    bool is_needed = false;
    for (int loop = 0; loop < to->loops->count; loop++)
        is_needed |= to->loops->bodies[loop]->has_own_extremes &&
                     yk_kernel_mentions(&to->loops->kernels[loop]->source, "fmin fmax fminf fmaxf");
    if (!is_needed)
        return;
    fputs("#define YK_EXTREME(T, name, beyond) static inline T yk_##name(T x, T y) { "
          "const T extreme = x beyond y ? x : y; return y != y ? x : extreme; }\n"
          "YK_EXTREME(float, fminf, <) YK_EXTREME(float, fmaxf, >)\n"
          "#ifdef __cplusplus\n"
          "#define YK_OVERLOAD(name, beyond) template <class T, class U> "
          "static inline auto yk_##name(T a, U b) { const decltype(std::name(a, b)) x = a, y = b, "
          "extreme = x beyond y ? x : y; return y != y ? x : extreme; } "
          "namespace std { using ::yk_##name; using ::yk_##name##f; }\n"
          "YK_OVERLOAD(fmin, <) YK_OVERLOAD(fmax, >)\n"
          "#else\nYK_EXTREME(double, fmin, <) YK_EXTREME(double, fmax, >)\n#endif\n"
          "#define fmin(...) yk_fmin(__VA_ARGS__)\n#define fminf(...) yk_fminf(__VA_ARGS__)\n"
          "#define fmax(...) yk_fmax(__VA_ARGS__)\n#define fmaxf(...) yk_fmaxf(__VA_ARGS__)\n",
          to->out);
}

/* ---- The function with the loop nest ---- */

typedef struct view_name {
    char text[48];
} view_name;

static view_name view_of(const yk_c_operand *operand)
{
    view_name name;
    snprintf(name.text, sizeof name.text, "yk_launches[%d].start.views[%d]", operand->loop,
             operand->position);
    return name;
}

static void write_range(const yk_c_writer *to)
{
    const yk_c_loops *loops = to->loops;
    for (int axis = 0; axis < loops->rank; axis++) {
        fprintf(to->out, "const int64_t yk_begin%d = yk_launches->start.range.axis[%d].begin, ",
                axis, axis);
        if (loops->step[axis] == YK_C_VARIES)
            fprintf(to->out, "yk_step%d = yk_launches->start.step[%d], ", axis, axis);
        else
            fprintf(to->out, "yk_step%d = %" PRId64 ", ", axis, loops->step[axis]);
        if (axis == loops->rank - 1 && loops->row_length != YK_C_VARIES)
            fprintf(to->out, "yk_count%d = %" PRId64 ";\n", axis, loops->row_length);
        else
            fprintf(to->out,
                    "yk_count%d = (yk_launches->start.range.axis[%d].end - yk_begin%d - 1) / "
                    "yk_step%d + 1;\n",
                    axis, axis, axis, axis);
    }
}

static void write_layout(const yk_c_writer *to, const yk_c_operand *operand)
{
    fprintf(to->out, "const yk_layout yk_layout%d = {", yk_c_number(to->loops, operand));
    for (int axis = 0; axis < operand->rank - 1; axis++)
        if (operand->stride[axis] == YK_C_VARIES)
            fprintf(to->out, "%s.stride[%d], ", view_of(operand).text, axis);
        else
            fprintf(to->out, "%" PRId64 ", ", operand->stride[axis]);
    fputs("1};\n", to->out);
}

/* A constant is not declared as one, which in C++ could change what the body means. */
static void write_value(const yk_c_writer *to, const yk_c_operand *operand)
{
    const char *type = yk_c_type_of(operand);
    const int number = yk_c_number(to->loops, operand);
    if (operand->value == YK_C_VARIES)
        fprintf(to->out, "%s yk_value%d; __builtin_memcpy(&yk_value%d, %s.data, sizeof(%s));\n",
                type, number, number, view_of(operand).text, type);
    else
        fprintf(to->out, "%s yk_value%d = (%s)%" PRIu64 "ull;\n", type, number, type,
                (uint64_t)operand->value);
}

static void write_identity(const yk_c_writer *to, const yk_c_operand *operand)
{
    const int number = yk_c_number(to->loops, operand);
    const char *type = yk_c_type_of(operand);
    const int words = yk_type_words(operand->param->type);
    _Alignas(YK_LARGEST_ALIGNMENT) yk_value identity[YK_MOST_VALUE_WORDS] = {0};
    operand->param->reduction->fill(identity, 1);
    fprintf(to->out, "const union { uint64_t bits[%d]; %s value; } yk_bits%d = {{", words, type,
            number);
    for (int word = 0; word < words; word++)
        fprintf(to->out, "%" PRIu64 "ull, ", identity[word].u64);
    fprintf(to->out, "}};\nconst %s yk_identity%d = yk_bits%d.value;\n", type, number, number);
    fprintf(to->out,
            "%s yk_totals%d[YK_LANES];\n"
            "for (int yk_lane = 0; yk_lane < YK_LANES; yk_lane++) "
            "yk_totals%d[yk_lane] = yk_identity%d;\n",
            total_type(operand), number, number, number);
}

/* The lanes are folded in halves, which vectorises. */
static void write_result(const yk_c_writer *to, const yk_c_operand *operand)
{
    const int number = yk_c_number(to->loops, operand);
    const char *type = yk_c_type_of(operand);
    for (int half = to->lanes / 2; half > 0; half /= 2)
        fprintf(to->out,
                "for (int yk_lane = 0; yk_lane < %d; yk_lane++) yk_totals%d[yk_lane] = "
                "yk_add%d(yk_totals%d[yk_lane], yk_totals%d[yk_lane + %d]);\n",
                half, number, number, number, number, half);
    fprintf(to->out,
            "{ const yk_view *yk_to = &%s;\n"
            "%s *yk_result = (%s *)yk_to->data + yk_to->offset + yk_to->box.axis[0].begin;\n"
            "*yk_result = yk_combine%d(*yk_result, (%s)yk_totals%d[0]); }\n",
            view_of(operand).text, type, type, number, type, number);
}

static yk_status write_function(const yk_c_writer *to)
{
    const yk_c_loops *loops = to->loops;
    fputs("static __attribute__((noinline, flatten)) int yk_nest(const yk_launch *yk_launches",
          to->out);
    YK_EACH_C_OPERAND(operand, loops)
    if (yk_c_owns_elements(loops, operand))
        fprintf(to->out, ", %s *__restrict yk_data%d", total_type(operand), operand->owner);
    fputs(")\n{\n", to->out);
    write_range(to);
    YK_EACH_C_OPERAND(operand, loops)
    if (yk_c_owns_elements(loops, operand))
        write_layout(to, operand);
    else if (operand->param->kind == YK_PARAM_VALUE)
        write_value(to, operand);
    else if (operand->param->kind == YK_PARAM_REDUCTION)
        write_identity(to, operand);
    if (to->recipe->jam)
        YK_TRY(yk_jam_write_nest(to));
    else
        yk_c_write_nest(to);
    YK_EACH_C_OPERAND(operand, loops)
    if (operand->param->kind == YK_PARAM_REDUCTION)
        write_result(to, operand);
    fputs("return 0;\n}\n", to->out);
    return YK_OK;
}

static void write_elements_name(const yk_c_writer *to, const yk_c_operand *operand,
                                bool is_in_variable)
{
    const yk_param *param = operand->param;
    const char *name = param->name;
    fprintf(to->out, "%s%s *const %s_yk_%s = %s%d; ", param->kind == YK_PARAM_IN ? "const " : "",
            total_type(operand), name, yk_param_reduces(param) ? "partial" : "base",
            is_in_variable ? "yk_element" : "yk_data", operand->owner);
    if (is_in_variable)
        fprintf(to->out, "const yk_layout %s_yk_layout = {%d};\n", name,
                operand->planes != YK_C_VARIES);
    else
        fprintf(to->out, "const yk_layout %s_yk_layout = yk_layout%d;\n", name, operand->owner);
    if (yk_param_is_atomic(param))
        fprintf(to->out,
                "#undef %s_yk_atomic\n#define %s_yk_atomic(target, at, x, is_shared) "
                "yk_update%d(%s_yk_partial + (at), x)\n",
                name, name, yk_c_number(to->loops, operand), name);
    if (param->kind == YK_PARAM_SCRATCH)
        fprintf(to->out, "%s *const %s = %s_yk_base;\n", total_type(operand), name, name);
}

void yk_c_write_names(const yk_c_writer *to, int loop, uint64_t in_variables)
{
    open_namespace(to, loop);
    YK_EACH_C_OPERAND(operand, to->loops)
    {
        const yk_param *param = operand->param;
        const int number = yk_c_number(to->loops, operand);
        const bool is_scalar = param->kind == YK_PARAM_REDUCTION;
        const char *type = is_scalar ? yk_c_type_of(operand) : total_type(operand);
        if (operand->loop != loop)
            continue;
        if (yk_param_reduces(param))
            fprintf(to->out, "%s (*const %s_yk_combine)(%s, %s) = yk_%s%d;\n", type, param->name,
                    type, type, is_scalar ? "combine" : "add", number);
        if (param->kind == YK_PARAM_VALUE)
            fprintf(to->out, "const %s %s = yk_value%d;\n", type, param->name, number);
        else if (!is_scalar)
            write_elements_name(to, operand, in_variables >> operand->owner & 1);
    }
}

/* ---- The entry ---- */

static bool has_wide_elements(const yk_c_operand *operand)
{
    return operand->param->kind == YK_PARAM_ARRAY_REDUCTION &&
           yk_param_is_float_sum(operand->param);
}

/* Element 0 may lie outside the array, so its address is worked out in integers. */
static void write_pointer(const yk_c_writer *to, const yk_c_operand *operand)
{
    const char *type = total_type(operand);
    const view_name view = view_of(operand);
    if (has_wide_elements(operand))
        fprintf(to->out, ",\n(%s *)((uintptr_t)yk_wide%d", type, operand->owner);
    else
        fprintf(to->out, ",\n(%s *)((uintptr_t)%s.data", type, view.text);
    fprintf(to->out, " + (uintptr_t)%s.offset * sizeof(%s))", view.text, type);
}

/* A float array sum is made in doubles, which are added to the partial result at the end. */
static void write_entry(const yk_c_writer *to)
{
    const yk_c_loops *loops = to->loops;
    fprintf(to->out,
            "%s__attribute__((visibility(\"default\"))) int " YK_C_ENTRY_NAME
            "(const yk_launch *yk_launches)\n{\nint yk_failed = 0;\n",
            yk_c_is_cpp(loops) ? "extern \"C\" " : "");
    YK_EACH_C_OPERAND(operand, loops)
    if (has_wide_elements(operand))
        fprintf(to->out,
                "const int64_t yk_end%d = yk_view_end(&%s);\n"
                "double *yk_wide%d = (double *)__builtin_calloc(yk_end%d + 1, sizeof(double));\n"
                "yk_failed |= !yk_wide%d;\n",
                operand->owner, view_of(operand).text, operand->owner, operand->owner,
                operand->owner);
    fputs("if (!yk_failed) yk_failed = yk_nest(yk_launches", to->out);
    YK_EACH_C_OPERAND(operand, loops)
    if (yk_c_owns_elements(loops, operand))
        write_pointer(to, operand);
    fputs(");\n", to->out);
    YK_EACH_C_OPERAND(operand, loops)
    if (has_wide_elements(operand))
        fprintf(to->out,
                "for (int64_t yk_at = 0; !yk_failed && yk_at < yk_end%d; yk_at++)\n"
                "((float *)%s.data)[yk_at] += yk_wide%d[yk_at];\n__builtin_free(yk_wide%d);\n",
                operand->owner, view_of(operand).text, operand->owner, operand->owner);
    fputs("return yk_failed;\n}\n", to->out);
}

/* gcc gives all types in a loop vectors of one size, so the narrowest sets the count. */
static int lanes_of(const yk_c_loops *loops, const yk_c_recipe *recipe)
{
    int64_t smallest = 8;
    for (int loop = 0; loop < loops->count; loop++)
        if (recipe->family == YK_GCC && loops->bodies[loop]->has_narrow_types)
            smallest = 4;
    YK_EACH_C_OPERAND(operand, loops)
    if (operand->param->kind != YK_PARAM_VALUE)
        smallest = yk_min(smallest, yk_type_alignment(operand->param->type));
    return (int)(recipe->vector_bytes / smallest);
}

yk_status yk_c_generate(const yk_c_loops *loops, const yk_c_recipe *recipe, char **program)
{
    size_t size = 0;
    *program = NULL;
    const yk_c_writer to = {open_memstream(program, &size), loops, recipe, lanes_of(loops, recipe)};
    if (!to.out)
        return YK_OUT_OF_MEMORY();
    write_headers(&to);
    bool failed = false;
    for (int loop = 0; loop < loops->count; loop++)
        failed |= write_file_scope(&to, loop) != YK_OK;
    write_own_extremes(&to);
    failed |= write_function(&to) != YK_OK;
    write_entry(&to);
    failed |= ferror(to.out);
    if (fclose(to.out) == 0 && !failed && *program)
        return YK_OK;
    free(*program);
    *program = NULL;
    return YK_OUT_OF_MEMORY();
}
