/* The loop nest that runs bodies as they are. A row is cut into vectors of YK_LANES iterations,
 * each a loop of constant length that the compiler turns into straight code. */
#include "codegen/c_source.h"

#include "base/numbers.h"
#include "model/token.h"
#include "model/type.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Vectors after which a float sum's lanes are emptied into doubles, to keep it accurate. */
    BLOCK = 32,
    /* Vectors that a row must have to repay one more for its alignment. */
    LEAST_ALIGNED = 4,
    PREFETCH_BYTES = 1024,
    CACHE_LINE = 64
};

/* Which of a vector's iterations a loop runs. */
typedef enum extent {
    WHOLE,
    INTERIOR, /* likewise, and none is near an end of the range */
    MASKED,   /* the first yk_part, by a condition */
    PART,     /* the first yk_part, by its length */
    ROW       /* likewise, but they may be more than a vector */
} extent;

static int last_axis(const yk_c_writer *to)
{
    return to->loops->rank - 1;
}

static bool has_bit(uint64_t mask, const yk_c_loops *loops, const yk_c_operand *operand)
{
    return mask >> yk_c_number(loops, operand) & 1;
}

static int planes_of(const yk_c_operand *operand)
{
    return operand->planes == YK_C_VARIES ? 1 : (int)operand->planes;
}

static uint64_t streamed_owners(const yk_c_writer *to)
{
    return to->recipe->streams ? yk_c_streamable(to->loops) : 0;
}

/* ---- Reductions ---- */

static bool is_float_sum(const yk_param *param)
{
    return param->kind == YK_PARAM_REDUCTION && yk_param_is_float_sum(param);
}

/* '<' for a minimum of reals, '>' for a maximum, and otherwise 0. */
static int comparison_of(const yk_param *param)
{
    if (param->kind != YK_PARAM_REDUCTION || !yk_type_is_real(param->type))
        return 0;
    const char *rest = yk_tokens_match(yk_reduction_text(param), "( ( ( yk_b");
    rest = rest ? rest + strspn(rest, " ") : "";
    if (*rest != '<' && *rest != '>')
        return 0;
    const char *end = yk_tokens_match(rest + 1 + strspn(rest + 1, " "),
                                      "yk_a ) | ( yk_b ! = yk_b ) ) ? yk_b : yk_a )");
    return end && !*end ? *rest : 0;
}

static bool is_real_extreme(const yk_param *param)
{
    return comparison_of(param) != 0;
}

/* Writes `format` for each operand that passes `test`, with its number in place of each $. Returns
 * whether there is any. */
static bool write_for_each(const yk_c_writer *to, bool (*test)(const yk_param *),
                           const char *format)
{
    bool found = false;
    YK_EACH_C_OPERAND(operand, to->loops)
    if (test(operand->param)) {
        for (const char *at = format; *at; at++)
            if (*at == '$')
                fprintf(to->out, "%d", operand->owner);
            else
                fputc(*at, to->out);
        found = true;
    }
    return found;
}

/* A minimum or maximum keeps its NaNs in lanes of their own, so that the next vector waits for one
 * instruction and not for three. */
static void write_partial(const yk_c_writer *to, const yk_c_operand *operand)
{
    const char *type = yk_c_type_of(operand), *name = operand->param->name;
    fprintf(to->out, "%s %s = yk_partial%d;\n", type, name, operand->owner);
    if (is_real_extreme(operand->param))
        fprintf(to->out,
                "#define %s_yk_combine(yk_a, ...) ({ const %s yk_b = (__VA_ARGS__); "
                "yk_nan%d = yk_b != yk_b ? yk_b : yk_nan%d; yk_b %c yk_a ? yk_b : yk_a; })\n",
                name, type, operand->owner, operand->owner, comparison_of(operand->param));
}

/* ---- An iteration ---- */

/* The element of an array that is at the iteration's indices, or at the start of its row. */
static void write_centre(const yk_c_writer *to, const yk_c_operand *operand, int plane,
                         const char *last)
{
    const int extra = operand->rank - to->loops->rank;
    fprintf(to->out, "yk_data%d[yk_at%d(, yk_layout%d", operand->owner, operand->rank,
            operand->owner);
    for (int axis = 0; axis < operand->rank - 1; axis++)
        if (axis < extra)
            fprintf(to->out, ", %d", plane);
        else
            fprintf(to->out, ", yk_index%d", axis - extra);
    fprintf(to->out, ", %s%d)]", last, last_axis(to));
}

static void write_body(const yk_c_writer *to, int loop, uint64_t in_variables)
{
    const yk_c_loops *loops = to->loops;
    fputs("{\n", to->out);
    yk_c_write_names(to, loop, in_variables);
    for (int axis = 0; axis < loops->rank; axis++)
        fprintf(to->out, "const int64_t %s = yk_index%d;\n",
                loops->kernels[loop]->source.indices[axis], axis);
    YK_EACH_C_OPERAND(operand, loops)
    if (operand->loop == loop && operand->param->kind == YK_PARAM_REDUCTION)
        write_partial(to, operand);
    fprintf(to->out, "do { %s } while (0);\n", loops->kernels[loop]->body);
    YK_EACH_C_OPERAND(operand, loops)
    if (operand->loop == loop && operand->param->kind == YK_PARAM_REDUCTION)
        fprintf(to->out, "yk_partial%d = %s;\n#undef %s_yk_combine\n", operand->owner,
                operand->param->name, operand->param->name);
    fputs("}\n", to->out);
}

/* gcc works these out from the test for the interior. */
static void write_assumptions(const yk_c_writer *to)
{
    for (int axis = 0; axis < to->loops->rank; axis++) {
        const yk_span inside = yk_c_interior(to->loops, axis);
        if (inside.begin < inside.end)
            fprintf(to->out,
                    "__builtin_assume(yk_index%d >= %" PRId64 ");\n"
                    "__builtin_assume(yk_index%d < %" PRId64 ");\n",
                    axis, inside.begin, axis, inside.end);
    }
}

/* An element in a variable starts with its old value, in case a body reads it or leaves it. If a
 * body surely assigns it first, the compiler drops the load. */
static void write_iteration(const yk_c_writer *to, extent which, int row, uint64_t streamed)
{
    const yk_c_loops *loops = to->loops;
    const uint64_t in_variables = yk_c_temporaries(loops) | streamed;
    const int last = last_axis(to);
    fputs("{\n", to->out);
    if (last > 0)
        fprintf(to->out, "const int64_t yk_index%d = yk_start%d + %d * yk_step%d;\n", last - 1,
                last - 1, row, last - 1);
    if (which == INTERIOR && to->recipe->family == YK_CLANG)
        write_assumptions(to);
    YK_EACH_C_OPERAND(operand, loops)
    if (has_bit(in_variables, loops, operand)) {
        fprintf(to->out, "%s yk_element%d[] = {", yk_c_type_of(operand), operand->owner);
        for (int plane = 0; plane < planes_of(operand); plane++) {
            write_centre(to, operand, plane, "yk_index");
            fputs(", ", to->out);
        }
        fputs("};\n", to->out);
    }
    for (int loop = 0; loop < loops->count; loop++)
        write_body(to, loop, in_variables);
    YK_EACH_C_OPERAND(operand, loops)
    for (int plane = 0; has_bit(streamed, loops, operand) && plane < planes_of(operand); plane++)
        fprintf(to->out, "yk_buffer%d[%d][yk_lane] = yk_element%d[%d];\n", operand->owner, plane,
                operand->owner, plane);
    fputs("}\n", to->out);
}

/* ---- A vector ---- */

static const char *lanes_of(const yk_c_operand *reduction)
{
    return yk_param_is_float_sum(reduction->param) ? "yk_lanes" : "yk_totals";
}

/* Elements of several planes may stay in memory, which lanes that ran in lockstep would share. */
static void write_pragmas(const yk_c_writer *to, extent which, uint64_t streamed)
{
    const bool is_vector = which < PART;
    const bool is_independent =
        !(streamed & to->loops->off_centre) &&
        yk_c_may_assert_independence(
            to->loops,
            YK_LAUNCH_LOCKSTEP | (to->recipe->family == YK_GCC ? 0 : YK_LAUNCH_IN_REGISTERS));
    if (to->recipe->family == YK_GCC) {
        fputs(is_independent ? "#pragma GCC ivdep\n" : "", to->out);
        fputs(is_vector ? "#pragma GCC unroll 1\n" : "", to->out);
        return;
    }
    fputs(is_independent ? "#pragma clang loop vectorize(assume_safety)\n" : "", to->out);
    if (is_vector)
        fputs("#pragma clang loop interleave_count(1) vectorize_width(YK_LANES)\n", to->out);
    else if (which == PART && to->lanes >= 8)
        fputs("#pragma clang loop interleave_count(1) vectorize_width(YK_LANES / 2)\n", to->out);
}

static void write_lanes(const yk_c_writer *to, extent which, int rows, uint64_t streamed)
{
    const yk_c_loops *loops = to->loops;
    const int last = last_axis(to);
    write_pragmas(to, which, streamed);
    fprintf(to->out,
            "for (int64_t yk_lane = 0; yk_lane < %s; yk_lane++) {\n"
            "const int64_t yk_index%d = yk_begin%d + yk_first * yk_step%d + yk_lane * yk_step%d;\n",
            which >= PART ? "yk_part" : "yk_width", last, last, last, last);
    YK_EACH_C_OPERAND(operand, loops)
    if (operand->param->kind == YK_PARAM_REDUCTION)
        fprintf(to->out, "%s yk_partial%d = %s%d[yk_lane];\n", yk_c_type_of(operand),
                operand->owner, lanes_of(operand), operand->owner);
    write_for_each(to, is_real_extreme, "__typeof__(yk_partial$) yk_nan$ = yk_nans$[yk_lane];\n");
    fputs(which == MASKED ? "if (yk_lane < yk_part) {\n" : "{\n", to->out);
    for (int row = 0; row < rows; row++)
        write_iteration(to, which, row, streamed);
    fputs("}\n", to->out);
    write_for_each(to, is_real_extreme, "yk_nans$[yk_lane] = yk_nan$;\n");
    YK_EACH_C_OPERAND(operand, loops)
    if (operand->param->kind == YK_PARAM_REDUCTION)
        fprintf(to->out, "%s%d[yk_lane] = yk_partial%d;\n", lanes_of(operand), operand->owner,
                operand->owner);
    fputs("}\n", to->out);
}

/* An array that is aligned differently from the first gets ordinary stores. */
static void write_streaming_stores(const yk_c_writer *to, const yk_c_operand *operand, int plane)
{
    fputs("{ char *yk_to = (char *)(&", to->out);
    write_centre(to, operand, plane, "yk_begin");
    fputs(" + yk_first);\n", to->out);
    const int64_t bytes = to->lanes * yk_type_size(operand->param->type);
    for (int at = 0; at < bytes; at += to->recipe->vector_bytes)
        fprintf(to->out,
                "{ yk_vector yk_x; __builtin_memcpy(&yk_x, (char *)yk_buffer%d[%d] + %d, sizeof "
                "yk_x);\n"
                "if ((uintptr_t)yk_to %% sizeof yk_x) __builtin_memcpy(yk_to + %d, &yk_x, sizeof "
                "yk_x);\n"
                "else __asm__(\"vmovntps %%1, %%0\" : \"=m\"(*(yk_vector *)(yk_to + %d)) : "
                "\"v\"(yk_x)); }\n",
                operand->owner, plane, at, at, at);
    fputs("}\n", to->out);
}

/* A stencil finds new lines only in its foremost row or plane. */
static void write_prefetch(const yk_c_writer *to, const yk_c_operand *operand, int plane, int row)
{
    const yk_c_loops *loops = to->loops;
    const int last = last_axis(to), extra = operand->rank - loops->rank;
    const int64_t bytes = to->lanes * yk_type_size(operand->param->type);
    int lead = 0;
    YK_EACH_C_OPERAND(other, loops)
    if (other->owner == operand->owner)
        lead = (int)yk_max(lead, loops->bodies[other->loop]->lead[other->position]);
    for (int at = 0; at < bytes; at += CACHE_LINE) {
        fputs("__builtin_prefetch((const char *)(&", to->out);
        write_centre(to, operand, plane, "yk_begin");
        fprintf(to->out, " + yk_first + %d * yk_layout%d.stride%d", lead, operand->owner, extra);
        if (row > 0)
            fprintf(to->out, " + %d * yk_step%d * yk_layout%d.stride%d", row, last - 1,
                    operand->owner, extra + last - 1);
        fprintf(to->out, ") + %d);\n", PREFETCH_BYTES + at);
    }
}

static void write_prefetches(const yk_c_writer *to, int rows)
{
    const yk_c_loops *loops = to->loops;
    const uint64_t fetched = (loops->read | loops->written) & ~loops->across_rows &
                             ~yk_c_temporaries(loops) & ~streamed_owners(to);
    YK_EACH_C_OPERAND(operand, loops)
    {
        const int extra = operand->rank - loops->rank;
        if (!has_bit(fetched, loops, operand) || extra < 0 || extra > 1)
            continue;
        uint32_t planes = extra ? loops->bodies[operand->loop]->planes[operand->position] : 1;
        for (; planes; planes &= planes - 1)
            for (int row = 0; row < rows; row++)
                write_prefetch(to, operand, __builtin_ctz(planes), row);
    }
}

/* Opens a block for a vector, in so many rows, that is all in the interior. */
static void write_interior_test(const yk_c_writer *to, int rows)
{
    const int last = last_axis(to);
    fprintf(to->out, "const int64_t yk_index%d = yk_begin%d + yk_first * yk_step%d;\nif (1", last,
            last, last);
    for (int axis = 0; axis <= last; axis++) {
        const yk_span inside = yk_c_interior(to->loops, axis);
        const int count = axis == last ? to->lanes : axis == last - 1 ? rows : 1;
        if (inside.begin < inside.end)
            fprintf(to->out,
                    " && yk_index%d >= %" PRId64 " && yk_index%d + %d * yk_step%d < %" PRId64, axis,
                    inside.begin, axis, count - 1, axis, inside.end);
    }
    fputs(") {\n", to->out);
}

/* So many whole ones as yk_vectors says, from yk_first. */
static void write_vectors(const yk_c_writer *to, int rows)
{
    const yk_c_loops *loops = to->loops;
    const uint64_t streamed = streamed_owners(to);
    fputs("for (; yk_vectors > 0; yk_vectors--, yk_first += YK_LANES) {\n", to->out);
    YK_EACH_C_OPERAND(operand, loops)
    if (has_bit(streamed, loops, operand))
        fprintf(to->out, "%s yk_buffer%d[%d][YK_LANES] __attribute__((aligned(64)));\n",
                yk_c_type_of(operand), operand->owner, planes_of(operand));
    if (to->recipe->prefetches)
        write_prefetches(to, rows);
    if (to->recipe->splits) {
        write_interior_test(to, rows);
        write_lanes(to, INTERIOR, rows, streamed);
        fputs("} else {\n", to->out);
    }
    write_lanes(to, WHOLE, rows, streamed);
    fputs(to->recipe->splits ? "}\n" : "", to->out);
    YK_EACH_C_OPERAND(operand, loops)
    for (int plane = 0; has_bit(streamed, loops, operand) && plane < planes_of(operand); plane++)
        write_streaming_stores(to, operand, plane);
    fputs("}\n", to->out);
}

/* ---- A row ---- */

/* The array whose vectors are aligned, or NULL. */
static const yk_c_operand *aligned_operand(const yk_c_writer *to)
{
    const yk_c_loops *loops = to->loops;
    const uint64_t usable = ~loops->across_rows & ~yk_c_temporaries(loops);
    const uint64_t choices[] = {streamed_owners(to), loops->written & usable, loops->read & usable};
    for (int index = 0; to->recipe->aligns && index < 3; index++)
        if (choices[index])
            return &loops->operands[__builtin_ctzll(choices[index])];
    return NULL;
}

/* yk_head is the number of iterations before the first aligned vector. */
static void write_head(const yk_c_writer *to)
{
    const yk_c_operand *operand = aligned_operand(to);
    if (!operand) {
        fputs("const int64_t yk_head = 0;\n", to->out);
        return;
    }
    fprintf(to->out, "const int64_t yk_head = yk_length < %d * YK_LANES ? 0 : -(uintptr_t)&",
            LEAST_ALIGNED);
    write_centre(to, operand, 0, "yk_begin");
    fprintf(to->out, " %% %d / sizeof *yk_data%d;\n", to->recipe->vector_bytes, operand->owner);
}

static void write_whole_row(const yk_c_writer *to, int rows)
{
    fputs("const int64_t yk_first = 0, yk_part = yk_length;\n", to->out);
    write_lanes(to, ROW, rows, 0);
}

static void write_overlapping_row(const yk_c_writer *to, int rows)
{
    fputs("if (yk_length < YK_LANES) {\n", to->out);
    write_whole_row(to, rows);
    fputs("} else for (int64_t yk_done = 0; yk_done < yk_length;) {\n"
          "int64_t yk_first = yk_done < yk_length - YK_LANES ? yk_done : yk_length - YK_LANES;\n"
          "int64_t yk_vectors = yk_done < yk_head ? 1 : (yk_length - yk_first) / YK_LANES;\n"
          "yk_done = yk_done < yk_head ? yk_head : yk_first + yk_vectors * YK_LANES;\n",
          to->out);
    write_vectors(to, rows);
    fputs("}\n", to->out);
}

static void write_row_with_tail(const yk_c_writer *to, int rows)
{
    fputs("for (int64_t yk_first = 0; yk_first < yk_length;) {\n", to->out);
    const bool has_blocks = write_for_each(to, is_float_sum, "float yk_lanes$[YK_LANES] = {0};\n");
    fputs("if (yk_first >= yk_head) {\nint64_t yk_vectors = (yk_length - yk_first) / YK_LANES;\n",
          to->out);
    if (has_blocks)
        fprintf(to->out, "if (yk_vectors > %d) yk_vectors = %d;\n", BLOCK / rows, BLOCK / rows);
    write_vectors(to, rows);
    fputs("}\nconst int64_t yk_part = yk_first < yk_head ? yk_head : yk_length - yk_first;\n"
          "if (yk_part > 0 && yk_part < YK_LANES) {\n",
          to->out);
    write_lanes(to, to->recipe->tail == YK_TAIL_MASKED ? MASKED : PART, rows, 0);
    fputs("yk_first += yk_part;\n}\n", to->out);
    write_for_each(to, is_float_sum,
                   "for (int yk_lane = 0; yk_lane < YK_LANES; yk_lane++) "
                   "yk_totals$[yk_lane] += yk_lanes$[yk_lane];\n");
    fputs("}\n", to->out);
}

static void write_row(const yk_c_writer *to, int rows)
{
    const yk_c_recipe *recipe = to->recipe;
    write_head(to);
    if (recipe->tail == YK_TAIL_OVERLAPS)
        write_overlapping_row(to, rows);
    else if (recipe->tail == YK_TAIL_MASKED || recipe->aligns || recipe->prefetches ||
             recipe->splits || yk_c_has(to->loops, YK_PARAM_REDUCTION))
        write_row_with_tail(to, rows);
    else
        write_whole_row(to, rows);
}

static void write_rows(const yk_c_writer *to, int rows)
{
    const int axis = last_axis(to) - 1;
    fprintf(to->out, "for (; yk_row + %d <= yk_count%d; yk_row += %d) {\n", rows, axis, rows);
    fprintf(
        to->out,
        "const int64_t yk_start%d = yk_begin%d + yk_row * yk_step%d, yk_index%d = yk_start%d;\n",
        axis, axis, axis, axis, axis);
    write_row(to, rows);
    fputs("}\n", to->out);
}

/* An element that is kept in a variable is read, and perhaps written, whether or not the body would
 * touch it. So it must be in the operand's box, which a clipped access does not promise. */
static void write_guards(const yk_c_writer *to)
{
    const yk_c_loops *loops = to->loops;
    YK_EACH_C_OPERAND(operand, loops)
    for (int axis = 0; has_bit(yk_c_temporaries(loops) | streamed_owners(to), loops, operand) &&
                       axis < loops->rank;
         axis++)
        fprintf(to->out,
                "if (!yk_covers(&yk_launches[%d].start.views[%d].box, %d, yk_launches, %d)) return "
                "1;\n",
                operand->loop, operand->position, axis + operand->rank - loops->rank, axis);
}

void yk_c_write_nest(const yk_c_writer *to)
{
    const int rank = to->loops->rank;
    write_guards(to);
    fprintf(to->out, "const int64_t yk_length = yk_count%d;\n", last_axis(to));
    /* Both compilers would unroll a short loop before they try to vectorise it. gcc has a pragma
     * against that. clang's would keep the loop for good, so it learns the length only just before
     * it vectorises, which is when it gives up on __builtin_constant_p. */
    fputs(to->recipe->family == YK_GCC
              ? "const int64_t yk_width = YK_LANES;\n"
              : "const int64_t yk_width = YK_LANES + __builtin_constant_p(yk_begin0);\n",
          to->out);
    write_for_each(to, is_real_extreme,
                   "__typeof__(yk_totals$) yk_nans$;\n"
                   "for (int yk_lane = 0; yk_lane < YK_LANES; yk_lane++) "
                   "yk_nans$[yk_lane] = yk_identity$;\n");
    if (to->recipe->streams)
        fprintf(to->out, "typedef float yk_vector __attribute__((vector_size(%d)));\n",
                to->recipe->vector_bytes);
    fputs(rank == 3 ? "for (int64_t yk_plane = 0; yk_plane < yk_count0; yk_plane++) {\n"
                      "const int64_t yk_index0 = yk_begin0 + yk_plane * yk_step0;\n"
                    : "{\n",
          to->out);
    if (rank == 1) {
        write_row(to, 1);
    } else {
        fputs("int64_t yk_row = 0;\n", to->out);
        if (to->recipe->rows > 1)
            write_rows(to, to->recipe->rows);
        write_rows(to, 1);
    }
    fputs("}\n", to->out);
    write_for_each(to, is_real_extreme,
                   "for (int yk_lane = 0; yk_lane < YK_LANES; yk_lane++) "
                   "yk_totals$[yk_lane] = yk_add$(yk_totals$[yk_lane], yk_nans$[yk_lane]);\n");
    if (to->recipe->streams)
        fputs("__asm__ volatile(\"sfence\" ::: \"memory\");\n", to->out);
}
