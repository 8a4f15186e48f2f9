/* Writes the kernel that runs a body over a range. */
#include "codegen/device_writer.h"
#include "codegen/translate.h"

int yk_body_words(const yk_kernel_info *kernel, int param)
{
    const yk_param *described = &kernel->source.params[param];
    if (described->kind == YK_PARAM_SCRATCH)
        return 2;
    return (yk_param_reduces(described) ? 2 : 0) +
           (yk_param_is_array(described) ? 0 : yk_type_words(described->type)) +
           yk_layout_words(kernel, param);
}

yk_argument_counts yk_argument_counts_of(const yk_kernel_info *kernel, bool finishing)
{
    yk_argument_counts size = {
        YK_WORDS(finishing ? sizeof(yk_finish_table) : sizeof(yk_body_table)), finishing};
    for (int index = 0; index < kernel->source.param_count; index++) {
        const yk_param *param = &kernel->source.params[index];
        if (finishing && !yk_param_reduces(param))
            continue;
        size.words += finishing ? yk_finish_words(param) : yk_body_words(kernel, index);
        size.buffers++;
    }
    return size;
}

static void write_head(const yk_device_writer *to)
{
    const char *opening = yk_write_table_parameter(
        to, YK_ENTRY_NAME, "yk_body_table", sizeof(yk_body_table), to->info->source.param_count);
    yk_write_each(to, ~0U, ", YK_GLOBAL $T *$r $n_yk_buffer");
    fputs(yk_writer_has(to, YK_BINS) ? " YK_LOCAL_PARAMETER" : "", to->out);
    fputs(opening, to->out);
    fputs("const int yk_groups = yk_group_count(0) * yk_group_count(1) * yk_group_count(2);\n"
          "const int yk_group =\n"
          "    (yk_group_id(2) * yk_group_count(1) + yk_group_id(1)) * yk_group_count(0) +\n"
          "    yk_group_id(0);\n"
          "const int64_t yk_slot = (int64_t)yk_local_id() * yk_groups + yk_group;\n",
          to->out);
    yk_write_each(to, YK_INPUTS | YK_OUTPUTS | YK_BINS, "const yk_layout $n_yk_layout = {$L};\n");
    yk_write_each(to, YK_INPUTS, "YK_GLOBAL const $T *const $n_yk_base = $n_yk_buffer;\n");
    yk_write_each(to, YK_OUTPUTS, "YK_GLOBAL $T *const $n_yk_base = $n_yk_buffer;\n");
    yk_write_each(to, YK_VALUES,
                  "$G0"
                  "const $T $n = $n_yk_buffer ? $n_yk_buffer[$0] : $n_yk_given.value;\n");
    yk_write_each(to, YK_DENSE_SCRATCH,
                  "YK_GLOBAL $T *const $n = $n_yk_buffer + $0 + yk_slot * $1;\n");
    yk_write_each(to, YK_INTERLEAVED_SCRATCH,
                  "YK_GLOBAL $T *const $n =\n"
                  "    $n_yk_buffer + $0 + yk_group * $1 * yk_local_size() + yk_local_id();\n");
    yk_write_each(to, YK_DENSE_SCRATCH | YK_INTERLEAVED_SCRATCH,
                  "YK_GLOBAL $T *const $n_yk_base = $n;\n"
                  "const yk_layout $n_yk_layout = {0, 1, 0, 0};\n");
}

/* ---- One iteration ---- */

/* Axes count from the fastest. Along `moved_axis`, the iteration is `yk_ahead` further. */
static void write_indices(const yk_device_writer *to, int moved_axis)
{
    const yk_kernel *kernel = &to->info->source;
    for (int axis = 0; axis < kernel->rank; axis++) {
        fputs("const int64_t ", to->out);
        yk_translate_name(to->out, kernel->indices[kernel->rank - 1 - axis]);
        fprintf(to->out, " = (yk_index)yk_in.head.begin[%d] + (yk_n%d%s)", axis, axis,
                axis == moved_axis ? " + yk_ahead" : "");
        if (axis == 0 ? to->recipe->variant & YK_STRIDED : !to->recipe->strides)
            fprintf(to->out, " * (yk_index)yk_in.head.step[%d]", axis);
        fputs(";\n", to->out);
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
static void write_iteration(const yk_device_writer *to, int moved_axis)
{
    const unsigned separate = body_has_loop(to->text) ? YK_FLOAT_SCALARS : 0;
    fputs("{\n", to->out);
    write_indices(to, moved_axis);
    yk_write_each(to, separate, "const $T $n_yk_before = $n; $n = $n_yk_given.value;\n");
    fputs("do {", to->out);
    yk_translate_section(to->out, to->language, to->text, NULL);
    fputs("} while (0);\n", to->out);
    yk_write_each(to, separate, "$n = $n_yk_combine($n_yk_before, $n);\n");
    fputs("}\n", to->out);
}

/* ---- What a work-item takes at a time ---- */

static void write_row_part(const yk_device_writer *to)
{
    fputs("const yk_index yk_length =\n"
          "    yk_count(0) - yk_n0 < yk_extent(0) ? yk_count(0) - yk_n0 : yk_extent(0);\n"
          "#ifdef __clang__\n#pragma clang loop vectorize(enable)\n#endif\n"
          "for (yk_index yk_ahead = 0; yk_ahead < yk_length; yk_ahead++)\n",
          to->out);
    write_iteration(to, 0);
}

/* With no test between the iterations, the compiler can start all their loads at once. */
static void write_coarsened(const yk_device_writer *to)
{
    const int axis = yk_coarsened_axis(to->info->source.rank), count = to->recipe->coarsening;
    fprintf(to->out,
            "const yk_index yk_apart = %s, yk_left = yk_count(%d) - yk_n%d;\n"
            "#define yk_ahead (yk_turn * yk_apart)\n"
            "if (%d * yk_apart < yk_left) {\n"
            "#pragma unroll\nfor (int yk_turn = 0; yk_turn < %d; yk_turn++)\n",
            axis == 0 ? "yk_extent(0)" : "1", axis, axis, count - 1, count);
    write_iteration(to, axis);
    fputs("} else {\n#pragma unroll 1\nfor (int yk_turn = 0; yk_ahead < yk_left; yk_turn++)\n",
          to->out);
    write_iteration(to, axis);
    fputs("}\n", to->out);
}

/* A float sum is accurate while its terms are few. So each turn has a sum, and so has each round of
 * 512 turns, and each 512 rounds. */
static void write_turn(const yk_device_writer *to)
{
    yk_write_each(to, YK_SCALARS, "$T $n = $n_yk_given.value;\n");
    if (to->recipe->largest_group == 1)
        write_row_part(to);
    else if (to->recipe->coarsening > 1)
        write_coarsened(to);
    else
        write_iteration(to, -1);
    yk_write_each(to, YK_SCALARS, "$n_yk_total = $n_yk_combine($n_yk_total, $n);\n");
    fputs("yk_turns++;\n", to->out);
    yk_write_each(to, YK_FLOAT_SCALARS,
                  "if (yk_turns % 512 == 0) {\n"
                  "    $n_yk_older = $n_yk_combine($n_yk_older, $n_yk_total);\n"
                  "    $n_yk_total = $n_yk_given.value;\n}\n"
                  "if (yk_turns % (512 * 512) == 0) {\n"
                  "    $n_yk_oldest = $n_yk_combine($n_yk_oldest, $n_yk_older);\n"
                  "    $n_yk_older = $n_yk_given.value;\n}\n");
}

/* ---- The grid ---- */

/* Opens a block. No work-item is beyond the group along the slowest axis. */
static void write_axis(const yk_device_writer *to, int axis)
{
    const yk_kernel *kernel = &to->info->source;
    const int each = axis == yk_coarsened_axis(kernel->rank) ? to->recipe->coarsening : 1;
    fprintf(to->out, "yk_index yk_n%d = yk_local_id();\n", axis);
    if (axis > 0)
        fprintf(to->out, "yk_n%d >>= (int)yk_in.head.axis[%d].shift;\n", axis, axis);
    if (axis < kernel->rank - 1)
        fprintf(to->out, "yk_n%d &= yk_extent(%d) - 1;\n", axis, axis);
    fprintf(to->out, "yk_n%d = yk_n%d * %d + yk_group_id(%d) * yk_extent(%d) * %d;\n", axis, axis,
            axis == 0 ? 1 : each, axis, axis, each);
    if (yk_groups_stride(kernel, to->recipe->is_narrow))
        fprintf(to->out,
                "#pragma unroll 1\n"
                "for (; yk_n%d < yk_count(%d); yk_n%d += yk_group_count(%d) * yk_extent(%d) * %d) "
                "{\n",
                axis, axis, axis, axis, axis, each);
    else
        fprintf(to->out, "if (yk_n%d < yk_count(%d)) {\n", axis, axis);
}

static void write_loops(const yk_device_writer *to)
{
    fputs("#define yk_count(n) ((yk_index)yk_in.head.axis[n].count)\n"
          "#define yk_extent(n) ((yk_index)yk_in.head.axis[n].extent)\n"
          "unsigned yk_turns = 0;\n",
          to->out);
    yk_write_each(to, YK_FLOAT_SCALARS,
                  "$T $n_yk_older = $n_yk_given.value, $n_yk_oldest = $n_yk_given.value;\n");
    for (int axis = to->info->source.rank - 1; axis >= 0; axis--)
        write_axis(to, axis);
    write_turn(to);
    for (int axis = 0; axis < to->info->source.rank; axis++)
        fputs("}\n", to->out);
    yk_write_each(to, YK_FLOAT_SCALARS,
                  "$n_yk_total =\n"
                  "    $n_yk_combine($n_yk_oldest, $n_yk_combine($n_yk_older, $n_yk_total));\n");
}

void yk_write_body_kernel(yk_device_writer *to)
{
    for (int index = 0; index < to->info->source.param_count; index++)
        to->first_word[index + 1] = to->first_word[index] + yk_body_words(to->info, index);
    write_head(to);
    yk_write_reductions_start(to);
    write_loops(to);
    yk_write_reductions_end(to);
    fputs("}\n", to->out);
}
