#include "codegen/source.h"

#include "base/status.h"
#include "model/token.h"
#include "model/type.h"

#include <stdlib.h>

/* The same layouts as in source.h and yoke/detail/kernel_macros.h. */
static const char declarations[] =
    "typedef struct { int64_t offset, stride0, stride1, stride2; } yk_layout;\n"
    "typedef struct { yk_layout layout; int64_t start, elements, bits; } yk_table_param;\n"
    "typedef struct { int64_t begin, step, count; } yk_table_axis;\n"
    "typedef struct { yk_table_axis axis[3]; int64_t rows, width, tile_length, tiles_per_row, "
    "tiles;\n"
    "                 yk_table_param params[32]; } yk_table;\n"
    "#define yk_index1(at, i) ((at).offset + (int64_t)(i))\n"
    "#define yk_index2(at, i, j) (yk_index1(at, j) + (int64_t)(i) * (at).stride0)\n"
    "#define yk_index3(at, i, j, k) (yk_index2(at, i, k) + (int64_t)(j) * (at).stride1)\n"
    "#define yk_index4(at, i, j, k, l) (yk_index3(at, i, j, l) + (int64_t)(k) * (at).stride2)\n"
    "#define yk_at1(site, at, i) yk_index1(at, i)\n"
    "#define yk_at2(site, at, i, j) yk_index2(at, i, j)\n"
    "#define yk_at3(site, at, i, j, k) yk_index3(at, i, j, k)\n"
    "#define yk_at4(site, at, i, j, k, l) yk_index4(at, i, j, k, l)\n";

_Static_assert(YK_MAX_PARAMS == 32, "the device's yk_table must match");

/* A long has 64 bits on every device, but OpenCL's long long has 128, so the suffix LL becomes L.
 */
static const char *write_number(FILE *out, const char *text)
{
    const char *end = text + yk_token_length(text);
    for (const char *at = text; at < end; at++)
        if ((*at != 'l' && *at != 'L') || at[1] != *at)
            fputc(*at, out);
    return end;
}

/* Copies the user's text, with C's qualifiers put as the device wants them. It has become one line,
 * so it is broken after each statement for the compiler's messages to point somewhere. */
static void write_user_text(FILE *out, const char *label, const char *text, int depth)
{
    fprintf(out, "#line 1 \"%s\"\n", label);
    for (int parentheses = 0; *text;) {
        const char *after = NULL;
        if ((after = yk_tokens_match(text, "__attribute__ ( ( ) )"))) {
            fputs("YK_GLOBAL", out);
        } else if ((after = yk_tokens_match(text, "static const"))) {
            fputs(depth == 0 ? "YK_CONSTANT" : "const", out);
        } else if ((after = yk_tokens_match(text, "long long"))) {
            fputs("long", out);
        } else if ((after = yk_tokens_match(text, "double ("))) {
            fputs("(double)(", out); /* g++'s DBL_MAX and its like */
            parentheses++;
        } else if (*text >= '0' && *text <= '9') {
            after = write_number(out, text);
        } else {
            after = text + yk_token_length(text);
            fwrite(text, 1, (size_t)(after - text), out);
            depth += (*text == '{') - (*text == '}');
            parentheses += (*text == '(') - (*text == ')');
            if (*text == ';' && parentheses == 0)
                fputc('\n', out);
        }
        text = after;
    }
    fputs("\n#line 1 \"generated\"\n", out);
}

/* Writes `pattern` for each parameter whose kind is in `kinds`. In it, $n is the parameter's name,
 * $T its type, $p its entry in the table, and $f the text that combines two partial results. $r is
 * `restrict`, except for a reduction, whose work-items read each other's results. */
static void write_each(FILE *out, const yk_kernel *kernel, unsigned kinds, const char *pattern)
{
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        for (const char *at = pattern; *at && (kinds >> param->kind & 1); at++)
            if (*at != '$')
                fputc(*at, out);
            else if (*++at == 'p')
                fprintf(out, "yk_in->params[%d]", index);
            else if (*at == 'f')
                fputs(param->reduction->text, out);
            else if (*at == 'r')
                fputs(yk_param_reduces(param) ? "" : "YK_RESTRICT", out);
            else
                fputs(*at == 'n' ? param->name : yk_type_name(param->type), out);
    }
}

enum {
    INPUTS = 1 << YK_PARAM_IN,
    OUTPUTS = 1 << YK_PARAM_OUT | 1 << YK_PARAM_INOUT,
    VALUES = 1 << YK_PARAM_VALUE,
    SCRATCH = 1 << YK_PARAM_SCRATCH,
    SCALARS = 1 << YK_PARAM_REDUCTION,
    BINS = 1 << YK_PARAM_ARRAY_REDUCTION,
    REDUCTIONS = SCALARS | BINS
};

static void write_head(FILE *out, const yk_kernel *kernel)
{
    write_each(out, kernel, REDUCTIONS,
               "static inline $T $n_yk_combine($T yk_a, $T yk_b) { return ($T)$f; }\n");
    fputs("YK_ENTRY void " YK_ENTRY_NAME "(YK_TABLE_PARAMETER", out);
    write_each(out, kernel, ~(unsigned)VALUES, ", YK_GLOBAL $T *$r $n_yk_buffer");
    fputs(
        ")\n{\n"
        "const int64_t yk_slot = yk_local_id() * yk_group_count() + yk_group_id();\n"
        "const int64_t yk_width = YK_GROUP == 1 ? 1 : yk_in->width;\n"
        "const int64_t yk_height = YK_GROUP / yk_width;\n"
        "const int64_t yk_across = yk_local_id() % yk_width, yk_down = yk_local_id() / yk_width;\n"
        "const yk_table_axis yk_outer = yk_in->axis[0], yk_middle = yk_in->axis[1], yk_inner = "
        "yk_in->axis[2];\n",
        out);
    write_each(out, kernel, INPUTS | OUTPUTS | SCRATCH | BINS,
               "const yk_layout $n_yk_layout = $p.layout;\n");
    write_each(out, kernel, INPUTS, "YK_GLOBAL const $T *const $n_yk_base = $n_yk_buffer;\n");
    write_each(out, kernel, OUTPUTS, "YK_GLOBAL $T *const $n_yk_base = $n_yk_buffer;\n");
    write_each(out, kernel, VALUES | REDUCTIONS,
               "const union { int64_t bits; $T value; } $n_yk_given = {$p.bits};\n");
    write_each(out, kernel, VALUES, "const $T $n = $n_yk_given.value;\n");
    write_each(
        out, kernel, SCRATCH | REDUCTIONS,
        "YK_GLOBAL $T *const $n_yk_partial = $n_yk_buffer + $p.start + yk_slot * $p.elements;\n");
    write_each(out, kernel, SCRATCH,
               "YK_GLOBAL $T *const $n = $n_yk_partial, *const $n_yk_base = $n;\n");
    write_each(out, kernel, SCALARS, "$T $n_yk_total = $n_yk_given.value;\n");
    write_each(out, kernel, BINS,
               "for (int64_t yk_n = 0; yk_n < $p.elements; yk_n++) $n_yk_partial[yk_n] = "
               "$n_yk_given.value;\n");
}

static void write_indices(FILE *out, const yk_kernel *kernel, unsigned variant)
{
    static const char *const outer[] = {"yk_outer.begin + yk_plane * yk_outer.step",
                                        "yk_middle.begin + yk_row * yk_middle.step"};
    for (int axis = 0; axis < kernel->rank - 1; axis++)
        fprintf(out, "const int64_t %s = %s;\n", kernel->indices[axis],
                outer[axis + YK_MAX_LOOP_AXES - kernel->rank]);
    fprintf(out, "const int64_t %s = yk_inner.begin + yk_n%s;\n", kernel->indices[kernel->rank - 1],
            variant & YK_STRIDED ? " * yk_inner.step" : "");
}

static void write_loops(FILE *out, const yk_kernel_info *info, unsigned variant)
{
    const yk_kernel *kernel = &info->source;
    fputs(
        "for (int64_t yk_tile = yk_group_id(); yk_tile < yk_in->tiles; yk_tile += "
        "yk_group_count()) {\n"
        "const int64_t yk_line = yk_tile / yk_in->tiles_per_row * yk_height + yk_down;\n"
        "if (YK_GROUP > 1 && yk_line >= yk_in->rows) break;\n"
        "const int64_t yk_plane = yk_line / yk_middle.count, yk_row = yk_line % yk_middle.count;\n"
        "const int64_t yk_first = yk_tile % yk_in->tiles_per_row * yk_in->tile_length;\n"
        "const int64_t yk_end = yk_first + yk_in->tile_length < yk_inner.count\n"
        "                           ? yk_first + yk_in->tile_length : yk_inner.count;\n",
        out);
    /* A sum per tile keeps a long float sum accurate. */
    write_each(out, kernel, SCALARS, "$T $n = $n_yk_given.value;\n");
    fputs("#if YK_GROUP == 1 && defined(__clang__)\n#pragma clang loop vectorize(enable)\n#endif\n"
          "for (int64_t yk_n = yk_first + yk_across; yk_n < yk_end; yk_n += yk_width) {\n",
          out);
    write_indices(out, kernel, variant);
    fputs("do {\n", out);
    write_user_text(out, kernel->name, info->body, 1);
    fputs("} while (0);\n}\n", out);
    write_each(out, kernel, SCALARS, "$n_yk_total = $n_yk_combine($n_yk_total, $n);\n");
    fputs("}\n", out);
}

/* The scalars take turns in one local array, so that 32 of them need no more room than one. */
static void write_group_reduction(FILE *out, const yk_kernel *kernel)
{
    fputs("YK_LOCAL union { char yk_none; ", out);
    write_each(out, kernel, SCALARS, "$T $n_yk_lane; ");
    fputs("} yk_lanes[YK_GROUP];\n", out);
    write_each(out, kernel, SCALARS,
               "yk_lanes[yk_local_id()].$n_yk_lane = $n_yk_total;\n"
               "for (int yk_half = YK_GROUP / 2; yk_half > 0; yk_half /= 2) {\nyk_barrier();\n"
               "if (yk_local_id() < yk_half) yk_lanes[yk_local_id()].$n_yk_lane = $n_yk_total =\n"
               "    $n_yk_combine($n_yk_total, yk_lanes[yk_local_id() + yk_half].$n_yk_lane);\n}\n"
               "yk_barrier();\n");
    write_each(out, kernel, BINS,
               "for (int yk_half = YK_GROUP / 2; yk_half > 0; yk_half /= 2) {\nyk_barrier();\n"
               "for (int64_t yk_n = 0; yk_local_id() < yk_half && yk_n < $p.elements; yk_n++)\n"
               "    $n_yk_partial[yk_n] = $n_yk_combine($n_yk_partial[yk_n],\n"
               "        $n_yk_partial[yk_n + yk_half * yk_group_count() * $p.elements]);\n}\n");
}

static void write_program(FILE *out, const yk_language *language, const yk_kernel_info *info,
                          unsigned variant, int group_size)
{
    const yk_kernel *kernel = &info->source;
    fprintf(out, "#define YK_GROUP %d\n#define YK_RESTRICT %s\n", group_size,
            variant & YK_ALIASED ? "" : "__restrict");
    yk_prelude_write(out, language, kernel->overloaded_math);
    fputs(declarations, out);
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        if (part->kind == YK_PART_SHARED)
            write_user_text(out, "shared block", part->text, 0);
    write_head(out, kernel);
    write_loops(out, info, variant);
    if (yk_kernel_reduces(kernel) && group_size > 1)
        write_group_reduction(out, kernel);
    write_each(out, kernel, SCALARS,
               "if (yk_local_id() == 0 && $p.elements > 0) *$n_yk_partial = $n_yk_total;\n");
    fputs("}\n", out);
}

yk_status yk_source_generate(const yk_language *language, const yk_kernel_info *kernel,
                             unsigned variant, int group_size, char **text)
{
    size_t length = 0;
    FILE *out = open_memstream(text, &length);
    if (!out)
        return YK_OUT_OF_MEMORY();
    write_program(out, language, kernel, variant, group_size);
    const bool failed = ferror(out);
    if (fclose(out) != 0 || failed || !*text) {
        free(*text);
        return YK_OUT_OF_MEMORY();
    }
    return YK_OK;
}
