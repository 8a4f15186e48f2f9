#include "codegen/source.h"

#include "base/status.h"
#include "model/token.h"
#include "model/type.h"

#include <stdlib.h>

/* The same layouts as in source.h and yoke/detail/kernel_macros.h. */
static const char declarations[] =
    "typedef struct { int64_t offset, stride0, stride1, stride2; } yk_layout;\n"
    "typedef struct { int64_t begin, step, count; } yk_table_axis;\n"
    "typedef struct { yk_table_axis axis[3];\n"
    "                 int64_t rows, width, tile_length, tiles_per_row, tiles; } yk_tiles_table;\n"
    "typedef struct { int64_t terms, in_order; } yk_finish_table;\n"
    "#define yk_index1(at, i) ((at).offset + (int64_t)(i))\n"
    "#define yk_index2(at, i, j) (yk_index1(at, j) + (int64_t)(i) * (at).stride0)\n"
    "#define yk_index3(at, i, j, k) (yk_index2(at, i, k) + (int64_t)(j) * (at).stride1)\n"
    "#define yk_index4(at, i, j, k, l) (yk_index3(at, i, j, l) + (int64_t)(k) * (at).stride2)\n"
    "#define yk_at1(site, at, i) yk_index1(at, i)\n"
    "#define yk_at2(site, at, i, j) yk_index2(at, i, j)\n"
    "#define yk_at3(site, at, i, j, k) yk_index3(at, i, j, k)\n"
    "#define yk_at4(site, at, i, j, k, l) yk_index4(at, i, j, k, l)\n";

_Static_assert(YK_MAX_AXES == 4 && YK_MAX_LOOP_AXES == 3, "the device's tables must match");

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

/* Copies the user's text, with C's qualifiers put as the device wants them. The text has become
 * one line, so it is broken after each statement for the compiler's messages to point somewhere. */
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

enum {
    INPUTS = 1 << YK_PARAM_IN,
    OUTPUTS = 1 << YK_PARAM_OUT | 1 << YK_PARAM_INOUT,
    VALUES = 1 << YK_PARAM_VALUE,
    SCRATCH = 1 << YK_PARAM_SCRATCH,
    SCALARS = 1 << YK_PARAM_REDUCTION,
    BINS = 1 << YK_PARAM_ARRAY_REDUCTION,
    REDUCTIONS = SCALARS | BINS
};

/* For one of the program's kernels. */
typedef struct writer {
    FILE *out;
    const yk_language *language;
    const yk_kernel_info *info;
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
        fputs(param->name, to->out);
    else if (letter == 'T')
        fputs(yk_type_name(param->type), to->out);
    else if (letter == 'f')
        fputs(param->reduction->text, to->out);
    else if (letter == 'r')
        fputs(param->kind == YK_PARAM_VALUE || yk_param_reduces(param) ? "" : "YK_RESTRICT",
              to->out);
    else if (letter == 'L')
        write_layout(to, index);
    else
        fprintf(to->out, "yk_in.words[%d]",
                to->first_word[index] + (letter == 'A' ? 10 : letter - '0'));
}

/* Writes `pattern` for each parameter whose kind is in `kinds`. In the pattern, $n is the
 * parameter's name, $T its type, $0 to $9 and $A its words in the table, $L its layout, and $f the
 * text that combines two partial results. $r is `restrict`, except for a value, which may share an
 * array's buffer, and for a reduction, whose work-items read each other's results. */
static void write_each(const writer *to, unsigned kinds, const char *pattern)
{
    const yk_kernel *kernel = &to->info->source;
    for (int index = 0; index < kernel->param_count; index++)
        for (const char *at = pattern; *at && (kinds >> kernel->params[index].kind & 1); at++)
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
               "YK_GLOBAL $T *const $n_yk_partial = $n_yk_buffer + $0 + yk_slot * $1;\n");
    write_each(to, SCRATCH, "YK_GLOBAL $T *const $n = $n_yk_partial, *const $n_yk_base = $n;\n");
    write_each(to, SCALARS, "$T $n_yk_total = $n_yk_given.value;\n");
    write_each(to, BINS,
               "for (int64_t yk_n = 0; yk_n < $1; yk_n++) $n_yk_partial[yk_n] = "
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

/* A division of 64 bits takes as long as a short row does, so none is made that is not needed. */
static void write_loops(const writer *to, unsigned variant)
{
    const yk_kernel *kernel = &to->info->source;
    fputs("for (int64_t yk_tile = yk_group_id(); yk_tile < yk_in.head.tiles;\n"
          "     yk_tile += yk_group_count()) {\n"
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
    /* A sum per tile keeps a long float sum accurate. */
    write_each(to, SCALARS, "$T $n = $n_yk_given.value;\n");
    fputs("#if YK_GROUP == 1 && defined(__clang__)\n#pragma clang loop vectorize(enable)\n#endif\n"
          "for (int64_t yk_n = yk_first + yk_across; yk_n < yk_end; yk_n += yk_width) {\n",
          to->out);
    write_indices(to->out, kernel, variant);
    fputs("do {\n", to->out);
    write_user_text(to->out, kernel->name, to->info->body, 1);
    fputs("} while (0);\n}\n", to->out);
    write_each(to, SCALARS, "$n_yk_total = $n_yk_combine($n_yk_total, $n);\n");
    fputs("}\n", to->out);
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
                   "    $n_yk_partial[yk_n] = $n_yk_combine($n_yk_partial[yk_n],\n"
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
#define MERGE_TERMS                                             \
    "for (int64_t yk_t = 0; yk_t < yk_in.head.terms; yk_t++)\n" \
    "    yk_result = $n_yk_combine(yk_result, $n_yk_terms[yk_t * $1 + yk_e]);\n"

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
               "else " MERGE_TERMS "$n_yk_buffer[$2 + yk_e] = yk_result;\n}\n");
    write_each(to, BINS,
               FOR_EACH_ELEMENT
               "const int64_t yk_row = yk_e / $5, yk_plane = yk_row / $6;\n"
               "const int64_t yk_at = $2 + yk_e % $5 + yk_row % $6 * $8 + yk_plane % $7 * $9 +\n"
               "                      yk_plane / $7 * $A;\n"
               "$T yk_result = $4 ? $n_yk_buffer[yk_at] : $n_yk_given.value;\n" MERGE_TERMS
               "$n_yk_buffer[yk_at] = yk_result;\n}\n");
    fputs("}\n", to->out);
}

/* ---- The program ---- */

static void write_program(FILE *out, const yk_language *language, const yk_kernel_info *info,
                          unsigned variant, int group_size)
{
    const yk_kernel *kernel = &info->source;
    writer to = {out, language, info, {0}};
    fprintf(out, "#define YK_GROUP %d\n#define YK_RESTRICT %s\n", group_size,
            variant & YK_ALIASED ? "" : "__restrict");
    yk_prelude_write(out, language, kernel->overloaded_math);
    fputs(declarations, out);
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        if (part->kind == YK_PART_SHARED)
            write_user_text(out, "shared block", part->text, 0);
    write_each(&to, REDUCTIONS,
               "static inline $T $n_yk_combine($T yk_a, $T yk_b) { return ($T)$f; }\n");
    write_body_kernel(&to, variant, group_size);
    if (yk_kernel_reduces(kernel))
        write_finishing_kernel(&to, group_size);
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
