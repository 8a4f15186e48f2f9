#include "codegen/source.h"

#include "base/status.h"
#include "codegen/diagnosis.h"
#include "codegen/library.h"
#include "codegen/translate.h"
#include "model/float_sum.h"
#include "model/type.h"

#include <stdlib.h>

/* The same layouts as in source.h and yoke/detail/kernel_macros.h. */
static const char declarations[] =
    "typedef struct { int64_t offset, stride0, stride1, stride2; } yk_layout;\n"
    "typedef struct { int64_t begin, step, count; } yk_table_axis;\n"
    "typedef struct { yk_table_axis axis[3];\n"
    "                 int64_t rows, width, tile_length, tiles_per_row, tiles; } yk_tiles_table;\n"
    "typedef struct { int64_t terms, in_order, of_groups; } yk_finish_table;\n"
    "#define yk_index1(at, i) ((at).offset + (int64_t)(i))\n"
    "#define yk_index2(at, i, j) (yk_index1(at, j) + (int64_t)(i) * (at).stride0)\n"
    "#define yk_index3(at, i, j, k) (yk_index2(at, i, k) + (int64_t)(j) * (at).stride1)\n"
    "#define yk_index4(at, i, j, k, l) (yk_index3(at, i, j, l) + (int64_t)(k) * (at).stride2)\n"
    "#define yk_at1(site, at, i) yk_index1(at, i)\n"
    "#define yk_at2(site, at, i, j) yk_index2(at, i, j)\n"
    "#define yk_at3(site, at, i, j, k) yk_index3(at, i, j, k)\n"
    "#define yk_at4(site, at, i, j, k, l) yk_index4(at, i, j, k, l)\n";

_Static_assert(YK_MAX_AXES == 4 && YK_MAX_LOOP_AXES == 3, "the device's tables must match");

/* An element of a float array sum; see model/float_sum.h. A double is the faster on a CPU. The pair
 * is Kahan's: a sum, and what rounding has left out of it. */
static const char wide_floats[] =
    "#if YK_GROUP == 1 && defined(YK_DOUBLES)\n"
    "typedef double yk_wide;\n"
    "#define yk_widen(x) ((double)(x))\n#define yk_narrow(x) ((float)(x))\n"
    "#define yk_wide_add(a, x) ((a) + (x))\n#define yk_wide_merge(a, b) ((a) + (b))\n"
    "#else\n"
    "typedef struct __attribute__((aligned(8))) { float sum, rest; } yk_wide;\n"
    "static inline yk_wide yk_widen(float x) { yk_wide a = {x, 0}; return a; }\n"
    "static inline float yk_narrow(yk_wide a) { return a.sum + a.rest; }\n"
    "static inline yk_wide yk_wide_add(yk_wide a, float x) {\n"
    "    const float term = x + a.rest, sum = a.sum + term, rest = term - (sum - a.sum);\n"
    "    yk_wide b = {sum, isfinite(rest) ? rest : 0}; return b; }\n"
    "static inline yk_wide yk_wide_merge(yk_wide a, yk_wide b) {\n"
    "    a.rest += b.rest; return yk_wide_add(a, b.sum); }\n"
    "#endif\n";

enum {
    INPUTS = 1 << YK_PARAM_IN,
    OUTPUTS = 1 << YK_PARAM_OUT | 1 << YK_PARAM_INOUT,
    VALUES = 1 << YK_PARAM_VALUE,
    SCRATCH = 1 << YK_PARAM_SCRATCH,
    SCALARS = 1 << YK_PARAM_REDUCTION,
    PLAIN_BINS = 1 << YK_PARAM_ARRAY_REDUCTION,
    /* These two are for floats, whose sums need care. */
    WIDE_BINS = PLAIN_BINS << 1,
    FLOAT_SCALARS = WIDE_BINS << 1,
    BINS = PLAIN_BINS | WIDE_BINS,
    REDUCTIONS = SCALARS | BINS
};

/* For one of the program's kernels. */
typedef struct writer {
    FILE *out;
    const yk_language *language;
    const yk_kernel_info *info;
    const yk_text *text;
    int first_word[YK_MAX_PARAMS + 1]; /* of each parameter in the table, and then their end */
} writer;

int yk_body_words(const yk_kernel_info *kernel, int param)
{
    static const int before_layout[] = {[YK_PARAM_VALUE] = 1,
                                        [YK_PARAM_SCRATCH] = 2,
                                        [YK_PARAM_REDUCTION] = 3,
                                        [YK_PARAM_ARRAY_REDUCTION] = 3};
    const yk_param_kind kind = kernel->source.params[param].kind;
    return before_layout[kind] + (kind == YK_PARAM_SCRATCH ? 0 : yk_layout_words(kernel, param));
}

static void write_layout(const writer *to, int index)
{
    const int words = yk_layout_words(to->info, index), first = to->first_word[index + 1] - words;
    for (int word = 0; word < YK_MAX_AXES; word++)
        if (word < words)
            fprintf(to->out, "yk_in.words[%d], ", first + word);
        else
            fputs("0, ", to->out);
}

static void write_variable(const writer *to, int index, char letter)
{
    const yk_param *param = &to->info->source.params[index];
    if (letter == 'n')
        yk_translate_name(to->out, param->name);
    else if (letter == 'T')
        fputs(yk_type_name(param->type), to->out);
    else if (letter == 'f')
        yk_translate_section(to->out, to->language, to->text, param);
    else if (letter == 'W')
        fputs(yk_param_is_float_array_sum(param) ? "yk_wide" : yk_type_name(param->type), to->out);
    else if (letter == 'r')
        fputs(param->kind == YK_PARAM_VALUE || yk_param_reduces(param) ? "" : "YK_RESTRICT",
              to->out);
    else if (letter == 'L')
        write_layout(to, index);
    else
        fprintf(to->out, "yk_in.words[%d]",
                to->first_word[index] + (letter == 'A' ? 10 : letter - '0'));
}

static unsigned kinds_of(const yk_param *param)
{
    if (yk_param_is_float_array_sum(param))
        return WIDE_BINS;
    const bool is_float_scalar = param->kind == YK_PARAM_REDUCTION && param->type == YK_F32;
    return 1U << param->kind | (is_float_scalar ? FLOAT_SCALARS : 0);
}

/* Writes `pattern` for each parameter whose kind is in `kinds`. In the pattern, $n is the
 * parameter's name, $T its type, $W that of its private elements, $0 to $9 and $A its words in the
 * table, $L its layout, and $f the text that combines two partial results. $r is `restrict`, except
 * for a value, which may share an array's buffer, and for a reduction, whose work-items read each
 * other's results. */
static void write_each(const writer *to, unsigned kinds, const char *pattern)
{
    const yk_kernel *kernel = &to->info->source;
    for (int index = 0; index < kernel->param_count; index++)
        for (const char *at = pattern; *at && (kinds & kinds_of(&kernel->params[index])); at++)
            if (*at == '$')
                write_variable(to, index, *++at);
            else
                fputc(*at, to->out);
}

/* Writes up to the end of a kernel's first parameter, and returns what must start its block. */
static const char *write_table_parameter(const writer *to, const char *name, const char *head,
                                         size_t head_bytes, int buffers)
{
    const int words = to->first_word[to->info->source.param_count];
    fprintf(to->out, "#undef YK_TABLE\n#define YK_TABLE %s_arguments\n", name);
    fprintf(to->out, "typedef struct { %s head; ", head);
    if (words > 0)
        fprintf(to->out, "int64_t words[%d]; ", words);
    const bool fits = yk_table_fits(to->language, YK_WORDS(head_bytes) + words, buffers);
    fprintf(to->out, "} YK_TABLE;\nYK_ENTRY void %s(%s", name,
            fits ? "const YK_TABLE yk_in" : "YK_GLOBAL const YK_TABLE *yk_stored");
    return fits ? ")\n{\n" : ")\n{\nconst YK_TABLE yk_in = *yk_stored;\n";
}

/* ---- The body's kernel ---- */

static void write_head(const writer *to)
{
    const char *opening = write_table_parameter(
        to, YK_ENTRY_NAME, "yk_tiles_table", sizeof(yk_tiles_table), to->info->source.param_count);
    write_each(to, ~0U, ", YK_GLOBAL $T *$r $n_yk_buffer");
    fputs(opening, to->out);
    fputs(
        "const int64_t yk_slot = yk_local_id() * yk_group_count() + yk_group_id();\n"
        "const int64_t yk_width = YK_GROUP == 1 ? 1 : yk_in.head.width;\n"
        "const int64_t yk_height = YK_GROUP / yk_width;\n"
        "const int64_t yk_across = yk_local_id() % yk_width, yk_down = yk_local_id() / yk_width;\n"
        "const yk_table_axis yk_outer = yk_in.head.axis[0], yk_middle = yk_in.head.axis[1],\n"
        "                    yk_inner = yk_in.head.axis[2];\n",
        to->out);
    write_each(to, INPUTS | OUTPUTS | BINS, "const yk_layout $n_yk_layout = {$L};\n");
    write_each(to, SCRATCH, "const yk_layout $n_yk_layout = {0, 1, 0, 0};\n");
    write_each(to, INPUTS, "YK_GLOBAL const $T *const $n_yk_base = $n_yk_buffer;\n");
    write_each(to, OUTPUTS, "YK_GLOBAL $T *const $n_yk_base = $n_yk_buffer;\n");
    write_each(to, VALUES,
               "const union { int64_t bits; $T value; } $n_yk_given = {$0};\n"
               "const $T $n = $n_yk_buffer ? $n_yk_buffer[$0] : $n_yk_given.value;\n");
    write_each(to, REDUCTIONS, "const union { int64_t bits; $T value; } $n_yk_given = {$2};\n");
    write_each(to, SCRATCH | BINS,
               "YK_GLOBAL $W *const $n_yk_partial =\n"
               "    (YK_GLOBAL $W *)($n_yk_buffer + $0) + yk_slot * $1;\n");
    write_each(to, SCRATCH, "YK_GLOBAL $T *const $n = $n_yk_partial, *const $n_yk_base = $n;\n");
    write_each(to, SCALARS, "$T $n_yk_total = $n_yk_given.value;\n");
    write_each(to, BINS,
               "for (int64_t yk_n = 0; yk_n < $1; yk_n++)\n"
               "    $n_yk_partial[yk_n] = $n_yk_widen($n_yk_given.value);\n");
}

static void write_indices(FILE *out, const yk_kernel *kernel, unsigned variant)
{
    static const char *const outer[] = {"yk_outer.begin + yk_plane * yk_outer.step",
                                        "yk_middle.begin + yk_row * yk_middle.step"};
    const char *inner =
        variant & YK_STRIDED ? "yk_inner.begin + yk_n * yk_inner.step" : "yk_inner.begin + yk_n";
    for (int axis = 0; axis < kernel->rank; axis++) {
        fputs("const int64_t ", out);
        yk_translate_name(out, kernel->indices[axis]);
        fprintf(out, " = %s;\n",
                axis < kernel->rank - 1 ? outer[axis + YK_MAX_LOOP_AXES - kernel->rank] : inner);
    }
}

static bool body_has_loop(const yk_text *text)
{
    YK_EACH(const yk_token, token, text->tokens)
        if (yk_is(token, "for while") && !yk_starts(token, "while ( 0 )") &&
            !yk_section_is_shared(yk_section_of(text, token)))
            return true;
    return false;
}

/* An iteration with a loop may have any number of terms, so it gets a float sum of its own. */
static void write_iteration(const writer *to, unsigned variant)
{
    const unsigned separate = body_has_loop(to->text) ? FLOAT_SCALARS : 0;
    write_indices(to->out, &to->info->source, variant);
    write_each(to, separate, "const $T $n_yk_before = $n; $n = $n_yk_given.value;\n");
    fputs("do {", to->out);
    yk_translate_section(to->out, to->language, to->text, NULL);
    fputs("} while (0);\n", to->out);
    write_each(to, separate, "$n = $n_yk_combine($n_yk_before, $n);\n");
}

/* A division of 64 bits takes as long as a short row does, so none is made that is not needed. */
static void write_tiles(const writer *to, unsigned variant)
{
    fputs("for (int64_t yk_tile = yk_start; yk_tile < yk_stop; yk_tile += yk_group_count()) {\n"
          "const int64_t yk_band = yk_in.head.tiles_per_row == 1\n"
          "                            ? yk_tile : yk_tile / yk_in.head.tiles_per_row;\n"
          "const int64_t yk_line = yk_band * yk_height + yk_down;\n"
          "if (YK_GROUP > 1 && yk_line >= yk_in.head.rows) break;\n"
          "const int64_t yk_plane = yk_line < yk_middle.count ? 0 : yk_line / yk_middle.count;\n"
          "const int64_t yk_row = yk_line - yk_plane * yk_middle.count;\n"
          "const int64_t yk_first = (yk_tile - yk_band * yk_in.head.tiles_per_row) *\n"
          "                         yk_in.head.tile_length;\n"
          "const int64_t yk_end = yk_first + yk_in.head.tile_length < yk_inner.count\n"
          "                           ? yk_first + yk_in.head.tile_length : yk_inner.count;\n",
          to->out);
    write_each(to, SCALARS, "$T $n = $n_yk_given.value;\n");
    fputs("#if YK_GROUP == 1 && defined(__clang__)\n#pragma clang loop vectorize(enable)\n#endif\n"
          "for (int64_t yk_n = yk_first + yk_across; yk_n < yk_end; yk_n += yk_width) {\n",
          to->out);
    write_iteration(to, variant);
    fputs("}\n", to->out);
    write_each(to, SCALARS, "$n_yk_total = $n_yk_combine($n_yk_total, $n);\n");
    fputs("}\n", to->out);
}

/* A float sum is accurate while its terms are few. So each tile has a sum, and so has each round of
 * 512 tiles, and each 512 rounds. */
static void write_rounds(const writer *to, unsigned variant)
{
    write_each(to, FLOAT_SCALARS,
               "$T $n_yk_older = $n_yk_given.value, $n_yk_oldest = $n_yk_given.value;\n");
    fputs("for (int64_t yk_start = yk_group_id(), yk_round = 1; yk_start < yk_in.head.tiles;\n"
          "     yk_start += 512 * yk_group_count(), yk_round++) {\n"
          "const int64_t yk_next = yk_start + 512 * yk_group_count();\n"
          "const int64_t yk_stop = yk_next < yk_in.head.tiles ? yk_next : yk_in.head.tiles;\n",
          to->out);
    write_tiles(to, variant);
    write_each(to, FLOAT_SCALARS,
               "$n_yk_older = $n_yk_combine($n_yk_older, $n_yk_total);\n"
               "$n_yk_total = $n_yk_given.value;\n"
               "if (yk_round % 512 == 0) {\n"
               "    $n_yk_oldest = $n_yk_combine($n_yk_oldest, $n_yk_older);\n"
               "    $n_yk_older = $n_yk_given.value;\n}\n");
    fputs("}\n", to->out);
    write_each(to, FLOAT_SCALARS, "$n_yk_total = $n_yk_combine($n_yk_oldest, $n_yk_older);\n");
}

static void write_loops(const writer *to, unsigned variant)
{
    unsigned kinds = 0;
    for (int index = 0; index < to->info->source.param_count; index++)
        kinds |= kinds_of(&to->info->source.params[index]);
    if (kinds & FLOAT_SCALARS) {
        write_rounds(to, variant);
        return;
    }
    fputs("const int64_t yk_start = yk_group_id(), yk_stop = yk_in.head.tiles;\n", to->out);
    write_tiles(to, variant);
}

/* Merges each scalar's totals into the group's first work-item. The scalars take turns in one local
 * array, so that 32 of them need no more local memory than one. */
static void write_scalar_trees(const writer *to)
{
    fputs("YK_LOCAL union { char yk_none; ", to->out);
    write_each(to, SCALARS, "$T $n_yk_lane; ");
    fputs("} yk_lanes[YK_GROUP];\n", to->out);
    write_each(to, SCALARS,
               "yk_lanes[yk_local_id()].$n_yk_lane = $n_yk_total;\n"
               "for (int yk_half = YK_GROUP / 2; yk_half > 0; yk_half /= 2) {\nyk_barrier();\n"
               "if (yk_local_id() < yk_half) yk_lanes[yk_local_id()].$n_yk_lane = $n_yk_total =\n"
               "    $n_yk_combine($n_yk_total, yk_lanes[yk_local_id() + yk_half].$n_yk_lane);\n}\n"
               "yk_barrier();\n");
}

static void write_body_kernel(writer *to, unsigned variant, int group_size)
{
    const yk_kernel *kernel = &to->info->source;
    for (int index = 0; index < kernel->param_count; index++)
        to->first_word[index + 1] = to->first_word[index] + yk_body_words(to->info, index);
    write_head(to);
    write_loops(to, variant);
    if (yk_kernel_reduces(kernel) && group_size > 1) {
        write_scalar_trees(to);
        write_each(to, BINS,
                   "for (int yk_half = YK_GROUP / 2; yk_half > 0; yk_half /= 2) {\nyk_barrier();\n"
                   "for (int64_t yk_n = 0; yk_local_id() < yk_half && yk_n < $1; yk_n++)\n"
                   "    $n_yk_partial[yk_n] = $n_yk_merge($n_yk_partial[yk_n],\n"
                   "        $n_yk_partial[yk_n + yk_half * yk_group_count() * $1]);\n}\n");
    }
    write_each(to, SCALARS,
               "if (yk_local_id() == 0 && $1 > 0) $n_yk_buffer[$0 + yk_slot * $1] = "
               "$n_yk_total;\n");
    fputs("}\n", to->out);
}

/* ---- The finishing kernel ---- */

#define FOR_EACH_ELEMENT                                                         \
    "for (int64_t yk_e = yk_group_id() * YK_GROUP + yk_local_id(); yk_e < $1;\n" \
    "     yk_e += yk_group_count() * YK_GROUP) {\n"
#define FOR_EACH_TERM "for (int64_t yk_t = 0; yk_t < yk_in.head.terms; yk_t++)\n"

static void write_finishing_kernel(writer *to, int group_size)
{
    const yk_kernel *kernel = &to->info->source;
    int buffers = 1;
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        buffers += yk_param_reduces(param);
        to->first_word[index + 1] =
            to->first_word[index] + (yk_param_reduces(param) ? yk_finish_words(param) : 0);
    }
    const char *opening = write_table_parameter(to, YK_FINISH_NAME, "yk_finish_table",
                                                sizeof(yk_finish_table), buffers);
    fputs(", YK_GLOBAL char *yk_workspace", to->out);
    write_each(to, REDUCTIONS, ", YK_GLOBAL $T *$n_yk_buffer");
    fputs(opening, to->out);
    write_each(to, REDUCTIONS,
               "const union { int64_t bits; $T value; } $n_yk_given = {$3};\n"
               "YK_GLOBAL const $T *const $n_yk_terms = (YK_GLOBAL $T *)(yk_workspace + $0);\n");
    write_each(to, SCALARS,
               "$T $n_yk_total = $n_yk_given.value;\n"
               "for (int64_t yk_t = yk_local_id(); !yk_in.head.in_order && yk_t < "
               "yk_in.head.terms;\n     yk_t += YK_GROUP)\n"
               "    $n_yk_total = $n_yk_combine($n_yk_total, $n_yk_terms[yk_t]);\n");
    if (group_size > 1)
        write_scalar_trees(to);
    write_each(to, SCALARS,
               FOR_EACH_ELEMENT
               "$T yk_result = $4 ? $n_yk_buffer[$2 + yk_e] : $n_yk_given.value;\n"
               "if (!yk_in.head.in_order) yk_result = $n_yk_combine(yk_result, $n_yk_total);\n"
               "else " FOR_EACH_TERM
               "    yk_result = $n_yk_combine(yk_result, $n_yk_terms[yk_t * $1 + yk_e]);\n"
               "$n_yk_buffer[$2 + yk_e] = yk_result;\n}\n");
    write_each(to, BINS,
               FOR_EACH_ELEMENT
               "const int64_t yk_row = yk_e / $5, yk_plane = yk_row / $6;\n"
               "const int64_t yk_at = $2 + yk_e % $5 + yk_row % $6 * $8 + yk_plane % $7 * $9 +\n"
               "                      yk_plane / $7 * $A;\n"
               "$W yk_result = $n_yk_widen($n_yk_given.value);\n"
               "if ($4) yk_result = $n_yk_widen($n_yk_buffer[yk_at]);\n" FOR_EACH_TERM
               "    yk_result = $n_yk_merge(yk_result, yk_in.head.of_groups\n"
               "        ? ((YK_GLOBAL const $W *)$n_yk_terms)[yk_t * $1 + yk_e]\n"
               "        : $n_yk_widen($n_yk_terms[yk_t * $1 + yk_e]));\n"
               "$n_yk_buffer[yk_at] = $n_yk_narrow(yk_result);\n}\n");
    fputs("}\n", to->out);
}

/* ---- The program ---- */

/* The body calls `combine`. Private elements are made by `widen`, and meet in `merge`. */
static void write_combiners(const writer *to)
{
    write_each(to, SCALARS | PLAIN_BINS,
               "static inline $T $n_yk_combine($T yk_a, $T yk_b)\n"
               "{ return ($T)$f; }\n");
    write_each(to, PLAIN_BINS,
               "#define $n_yk_merge $n_yk_combine\n#define $n_yk_widen\n#define $n_yk_narrow\n");
    write_each(to, WIDE_BINS,
               "static inline yk_wide $n_yk_combine(yk_wide a, float x)\n"
               "{ return yk_wide_add(a, x); }\n#define $n_yk_merge yk_wide_merge\n"
               "#define $n_yk_widen yk_widen\n#define $n_yk_narrow yk_narrow\n");
}

static yk_status write_program(writer *to, yk_text *text, unsigned variant, int group_size)
{
    fprintf(to->out, "#define YK_GROUP %d\n#define YK_RESTRICT %s\n%s%s%s", group_size,
            variant & YK_ALIASED ? "" : "__restrict", to->language->basics, declarations,
            wide_floats);
    yk_library_write(to->out, to->language, text);
    if (to->info->allows_fma && to->language->allow_fma)
        fputs(to->language->allow_fma, to->out);
    YK_TRY(yk_translate_shared(to->out, to->language, text));
    write_combiners(to);
    write_body_kernel(to, variant, group_size);
    if (yk_kernel_reduces(text->kernel))
        write_finishing_kernel(to, group_size);
    return YK_OK;
}

static yk_status generate(const yk_language *language, const yk_kernel_info *kernel, yk_text *text,
                          unsigned variant, int group_size, char **program)
{
    YK_TRY(yk_text_read(&kernel->source, text));
    YK_TRY(yk_text_check(language, text));
    size_t length = 0;
    writer to = {open_memstream(program, &length), language, kernel, text, {0}};
    if (!to.out)
        return YK_OUT_OF_MEMORY();
    const bool failed = write_program(&to, text, variant, group_size) != YK_OK || ferror(to.out);
    if (fclose(to.out) != 0 || failed || !*program) {
        free(*program);
        return YK_OUT_OF_MEMORY();
    }
    return YK_OK;
}

yk_status yk_source_generate(const yk_language *language, const yk_kernel_info *kernel,
                             unsigned variant, int group_size, char **program)
{
    yk_text text;
    const yk_status status = generate(language, kernel, &text, variant, group_size, program);
    yk_text_free(&text);
    return status;
}
