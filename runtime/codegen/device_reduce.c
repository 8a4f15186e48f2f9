/* Writes what a device program does for its reductions. */
#include "codegen/device_writer.h"
#include "model/float_sum.h"
#include "model/type.h"

/* An element of a float array sum; see model/float_sum.h. The pair is Kahan's: a sum, and what
 * rounding has left out of it. */
static const char wide_floats[] =
    "#ifdef YK_DOUBLES\n"
    "typedef double yk_wide;\n"
    "#define yk_widen(x) ((double)(x))\n#define yk_narrow(x) ((float)(x))\n"
    "#define yk_wide_merge(a, b) ((a) + (b))\n"
    "#else\n"
    "typedef struct __attribute__((aligned(8))) { float sum, rest; } yk_wide;\n"
    "static inline yk_wide yk_widen(float x) { yk_wide a = {x, 0}; return a; }\n"
    "static inline float yk_narrow(yk_wide a) { return a.sum + a.rest; }\n"
    "static inline yk_wide yk_wide_merge(yk_wide a, yk_wide b) {\n"
    "    const float term = b.sum + (a.rest + b.rest), sum = a.sum + term;\n"
    "    const float rest = term - (sum - a.sum);\n"
    "    yk_wide c = {sum, isfinite(rest) ? rest : 0}; return c; }\n"
    "#endif\n";

/* These define a function that merges a term into an element atomically. The first serves any
 * reduction, by compare-and-swap on the word around the element. */
static const char atomic_merges[] =
    "#define yk_plus(a, b) ((a) + (b))\n"
    "#define YK_BY_SWAPPING(name, space, W, bits, merge) \\\n"
    "static inline void name(space W *element, W term) { \\\n"
    "    const int skew = sizeof(W) < 4 ? (int)((unsigned long)element % 4) : 0; \\\n"
    "    space uint##bits##_t *word = (space uint##bits##_t *)((space char *)element - skew); \\\n"
    "    union { uint##bits##_t all; W parts[bits / 8 / sizeof(W)]; } next; \\\n"
    "    for (uint##bits##_t old = yk_atomic_load(bits, word), seen;; old = seen) { \\\n"
    "        next.all = old; \\\n"
    "        next.parts[skew / sizeof(W)] = merge(next.parts[skew / sizeof(W)], term); \\\n"
    "        if (next.all == old || (seen = yk_atomic_swap(bits, word, old, next.all)) == old) \\\n"
    "            return; \\\n"
    "    } }\n"
    "#define YK_BY_ADDING(name, space, W, bits, merge) \\\n"
    "static inline void name(space W *element, W term) { \\\n"
    "    yk_atomic_add(bits, (space uint##bits##_t *)element, (uint##bits##_t)term); }\n"
    "#ifdef yk_atomic_add_double\n"
    "#define YK_BY_ADDING_REALS(name, space, W, bits, merge) \\\n"
    "static inline void name(space W *element, W term) { yk_atomic_add_double(element, term); }\n"
    "#else\n#define YK_BY_ADDING_REALS YK_BY_SWAPPING\n#endif\n";

static void write_atomic_merges(const yk_device_writer *to, int index)
{
    const yk_param *param = &to->info->source.params[index];
    const int64_t bytes = yk_type_size(param->type) * yk_private_widening(param);
    const char *method = "YK_BY_SWAPPING";
    if (yk_param_is_sum(param) && bytes >= 4)
        method = yk_type_is_real(param->type) ? "YK_BY_ADDING_REALS" : "YK_BY_ADDING";
    static const char *const places[] = {"($n_yk_to_global, YK_GLOBAL, $W, ",
                                         "($n_yk_to_local, YK_IN_LOCAL, $W, "};
    for (size_t place = 0; place < sizeof places / sizeof *places; place++) {
        fputs(method, to->out);
        yk_write_pattern(to, index, places[place]);
        yk_write_pattern(to, index, bytes == 8 ? "64, $n_yk_merge)\n" : "32, $n_yk_merge)\n");
    }
}

/* CUDA's own sum of floats would flush denormals. */
static void write_update_in_place(const yk_device_writer *to, int index)
{
    const yk_param *param = &to->info->source.params[index];
    const bool is_long = yk_type_size(param->type) == 8;
    const char *method = "YK_BY_SWAPPING";
    if (yk_param_is_sum(param) && param->type != YK_F32)
        method = yk_type_is_real(param->type) ? "YK_BY_ADDING_REALS" : "YK_BY_ADDING";
    fprintf(to->out, "#if %d && !(%d && defined YK_NO_LONG_ATOMICS)\n%s",
            yk_type_suits_device_atomics(param->type), is_long, method);
    yk_write_pattern(to, index, "($n_yk_to_array, YK_GLOBAL, $T, ");
    fputs(is_long ? "64, " : "32, ", to->out);
    yk_write_pattern(to, index, yk_param_is_float_sum(param) ? "yk_plus" : "$n_yk_combine");
    yk_write_pattern(to, index,
                     ")\n#else\n#define $n_yk_to_array(element, term) (void)0\n#endif\n"
                     "#define $n_yk_atomic(target, at, x, is_shared) ($n_yk_is_in_place \\\n"
                     "    ? $n_yk_to_array($n_yk_buffer + (at), x) \\\n"
                     "    : $n_yk_update($n_yk_targets, at, x))\n");
}

static void write_counters(const yk_device_writer *to)
{
    const yk_kernel *kernel = &to->info->source;
    for (int index = 0; index < kernel->param_count; index++) {
        if (!yk_param_is_counter(&kernel->params[index]))
            continue;
        yk_write_pattern(to, index,
                         "#define $n_yk_atomic(target, at, x, is_shared) (($T)yk_fetch_add");
        fputs(yk_type_size(kernel->params[index].type) == 8 ? "64" : "32", to->out);
        yk_write_pattern(to, index, "($n_yk_base + (at), ($T)(x)))\n");
    }
}

/* The body calls `combine` for a scalar, and `update` for an array. The elements of an array's
 * copies are made by `widen`, and meet in `merge`. */
void yk_write_combiners(const yk_device_writer *to)
{
    const yk_kernel *kernel = &to->info->source;
    yk_write_each(to, YK_SCALARS | YK_PLAIN_BINS,
                  "static inline $T $n_yk_combine($T yk_a, $T yk_b)\n"
                  "{ return ($T)$f; }\n");
    write_counters(to);
    if (!yk_writer_has(to, YK_BINS))
        return;
    fputs(wide_floats, to->out);
    yk_write_each(to, YK_PLAIN_BINS,
                  "#define $n_yk_merge $n_yk_combine\n#define $n_yk_widen\n#define $n_yk_narrow\n");
    yk_write_each(to, YK_WIDE_BINS,
                  "#define $n_yk_merge yk_wide_merge\n"
                  "#define $n_yk_widen yk_widen\n#define $n_yk_narrow yk_narrow\n");
    fputs(to->recipe->has_atomics || yk_writer_has(to, YK_ATOMIC_BINS) ? atomic_merges : "",
          to->out);
    for (int index = 0; index < kernel->param_count && to->recipe->has_atomics; index++)
        if (kernel->params[index].kind == YK_PARAM_ARRAY_REDUCTION)
            write_atomic_merges(to, index);
    yk_write_each(
        to, YK_BINS,
        "static inline void $n_yk_update(YK_GLOBAL $W *copy, YK_IN_LOCAL $W *near,\n"
        "    int shared_copies, int local_copies, yk_index at, $T x) {\n"
        "#if YK_ATOMICS\n"
        "    if (local_copies) $n_yk_to_local(near + at * local_copies, $n_yk_widen(x));\n"
        "    else if (shared_copies) $n_yk_to_global(copy + at, $n_yk_widen(x));\n"
        "    else\n#endif\n"
        "    copy[at] = $n_yk_merge(copy[at], $n_yk_widen(x));\n}\n"
        "#define $n_yk_targets $n_yk_copy, $n_yk_near + yk_lane, \\\n"
        "    yk_shared_copies, yk_local_copies\n");
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_is_atomic(&kernel->params[index]))
            write_update_in_place(to, index);
}

/* ---- In the body's kernel ---- */

#define FOR_EACH_OF_GROUP(count) \
    "for (int yk_e = yk_local_id(); yk_e < " count "; yk_e += yk_local_size())"

/* The local copies of an element are side by side, and neighbouring work-items use different ones.
 */
void yk_write_reductions_start(const yk_device_writer *to)
{
    yk_write_each(to, YK_REDUCTIONS, "$G2");
    yk_write_each(to, YK_SCALARS, "$T $n_yk_total = $n_yk_given.value;\n");
    if (!yk_writer_has(to, YK_BINS))
        return;
    fputs("const int yk_shared_copies = YK_ATOMICS ? (int)yk_in.head.shared_copies : 0;\n"
          "const int yk_local_copies = YK_ATOMICS ? (int)yk_in.head.local_copies : 0;\n"
          "const int yk_lane = yk_local_copies ? yk_local_id() & (yk_local_copies - 1) : 0;\n"
          "YK_IN_LOCAL int64_t *yk_unused = yk_local_words;\n",
          to->out);
    yk_write_each(to, YK_BINS,
                  "YK_GLOBAL $W *const $n_yk_copy = (YK_GLOBAL $W *)($n_yk_buffer + $0) +\n"
                  "    (yk_shared_copies ? yk_group & (yk_shared_copies - 1) : yk_slot) * $1;\n"
                  "for (int64_t yk_e = 0; !yk_shared_copies && yk_e < $1; yk_e++)\n"
                  "    $n_yk_copy[yk_e] = $n_yk_widen($n_yk_given.value);\n"
                  "YK_IN_LOCAL $W *const $n_yk_near = (YK_IN_LOCAL $W *)yk_unused;\n"
                  "const int $n_yk_locals = (int)($1 * yk_local_copies);\n"
                  "yk_unused += ($n_yk_locals * (int)sizeof($W) + 7) >> 3;\n" //
                  FOR_EACH_OF_GROUP(
                      "$n_yk_locals") "\n"
                                      "    $n_yk_near[yk_e] = $n_yk_widen($n_yk_given.value);\n");
    yk_write_each(to, YK_ATOMIC_BINS, "const int $n_yk_is_in_place = $1 == 0;\n");
    fputs(to->recipe->has_atomics ? "yk_barrier();\n" : "", to->out);
}

/* Merges each scalar's totals into the group's first work-item: within each warp in registers, and
 * then in a tree. The scalars take turns in one local array, so that 32 of them need no more local
 * memory than one. */
static void write_scalar_trees(const yk_device_writer *to)
{
    if (to->recipe->largest_group == 1)
        return;
    fputs("YK_LOCAL union { char yk_none; ", to->out);
    yk_write_each(to, YK_SCALARS, "$T $n_yk_part; ");
    fputs("} yk_warps[(YK_GROUP + YK_WARP - 1) / YK_WARP];\n", to->out);
    yk_write_each(
        to, YK_SCALARS,
        "#if YK_WARP > 1\n"
        "for (int yk_half = YK_WARP / 2; yk_half > 0; yk_half >>= 1)\n"
        "    if (yk_half < yk_local_size())\n"
        "        $n_yk_total = $n_yk_combine($n_yk_total, $S($n_yk_total, yk_half));\n"
        "#endif\n"
        "if (yk_local_id() % YK_WARP == 0)\n"
        "    yk_warps[yk_local_id() / YK_WARP].$n_yk_part = $n_yk_total;\n"
        "for (int yk_half = yk_local_size() / YK_WARP / 2; yk_half > 0; yk_half >>= 1) {\n"
        "    yk_barrier();\n"
        "    if (yk_local_id() < yk_half)\n"
        "        yk_warps[yk_local_id()].$n_yk_part = $n_yk_total = $n_yk_combine(\n"
        "            yk_warps[yk_local_id()].$n_yk_part,\n"
        "            yk_warps[yk_local_id() + yk_half].$n_yk_part);\n}\n"
        "yk_barrier();\n");
}

static void write_copies_merged(const yk_device_writer *to)
{
    if (to->recipe->has_atomics) {
        fputs("yk_barrier();\n", to->out);
        yk_write_each(to, YK_BINS,
                      FOR_EACH_OF_GROUP(
                          "(yk_local_copies ? (int)$1 : 0)") " {\n"
                                                             "    $W yk_all = $n_yk_near[yk_e * "
                                                             "yk_local_copies];\n"
                                                             "    for (int yk_c = 1; yk_c < "
                                                             "yk_local_copies; yk_c++)\n"
                                                             "        yk_all = $n_yk_merge(yk_all, "
                                                             "$n_yk_near[yk_e * yk_local_copies + "
                                                             "yk_c]);\n"
                                                             "    $n_yk_to_global($n_yk_copy + "
                                                             "yk_e, yk_all);\n}\n");
    }
    if (to->recipe->largest_group == 1)
        return;
    fputs("for (int yk_half = yk_shared_copies ? 0 : yk_local_size() / 2; yk_half > 0;\n"
          "     yk_half >>= 1) {\nyk_barrier();\n",
          to->out);
    yk_write_each(to, YK_BINS,
                  "for (int64_t yk_e = 0; yk_local_id() < yk_half && yk_e < $1; yk_e++)\n"
                  "    $n_yk_copy[yk_e] = $n_yk_merge($n_yk_copy[yk_e],\n"
                  "        $n_yk_copy[yk_e + $1 * yk_half * yk_groups]);\n");
    fputs("}\n", to->out);
}

void yk_write_reductions_end(const yk_device_writer *to)
{
    if (yk_writer_has(to, YK_BINS))
        write_copies_merged(to);
    if (yk_writer_has(to, YK_SCALARS))
        write_scalar_trees(to);
    yk_write_each(to, YK_SCALARS,
                  "#pragma unroll 1\n"
                  "for (int yk_t = yk_group; yk_local_id() == 0 && yk_t < (int)yk_in.head.terms;\n"
                  "     yk_t += yk_groups)\n"
                  "    $n_yk_buffer[$0 + yk_t * $1] =\n"
                  "        yk_t == yk_group ? $n_yk_total : $n_yk_given.value;\n");
}

/* ---- The finishing kernel ---- */

#define FOR_EACH_OF_GRID(count)                                                                 \
    "for (int64_t yk_e = yk_group_id(0) * yk_local_size() + yk_local_id(); yk_e < " count ";\n" \
    "     yk_e += yk_group_count(0) * yk_local_size())"

static void write_scalars_finished(const yk_device_writer *to)
{
    yk_write_each(
        to, YK_SCALARS,
        "$T $n_yk_total = $n_yk_given.value;\n" //
        FOR_EACH_OF_GROUP(
            "(yk_in.head.in_order ? 0 : (int)yk_in.head.terms)") "\n"
                                                                 "    $n_yk_total = "
                                                                 "$n_yk_combine($n_yk_total, "
                                                                 "$n_yk_terms[yk_e]);\n");
    write_scalar_trees(to);
    yk_write_each(to, YK_SCALARS,
                  FOR_EACH_OF_GRID(
                      "(yk_in.head.clears ? 0 : $1)") " {\n"
                                                      "$T yk_result = $3 ? $n_yk_buffer[$2 + yk_e] "
                                                      ": $n_yk_given.value;\n"
                                                      "if (!yk_in.head.in_order) yk_result = "
                                                      "$n_yk_combine(yk_result, $n_yk_total);\n"
                                                      "else for (int64_t yk_t = 0; yk_t < "
                                                      "yk_in.head.terms; yk_t++)\n"
                                                      "    yk_result = $n_yk_combine(yk_result, "
                                                      "$n_yk_terms[yk_t * $1 + yk_e]);\n"
                                                      "$n_yk_buffer[$2 + yk_e] = yk_result;\n}\n");
}

static void write_arrays_finished(const yk_device_writer *to)
{
    yk_write_each(
        to, YK_BINS,
        FOR_EACH_OF_GRID(
            "(yk_in.head.clears ? $1 * yk_in.head.array_terms : 0)") "\n"
                                                                     "    ((YK_GLOBAL $W "
                                                                     "*)$n_yk_terms)[yk_e] = "
                                                                     "$n_yk_widen($n_yk_given."
                                                                     "value);\n" //
        FOR_EACH_OF_GRID(
            "(yk_in.head.clears ? 0 : $1)") " {\n"
                                            "const int64_t yk_row = yk_e / $4, yk_plane = yk_row / "
                                            "$5;\n"
                                            "const int64_t yk_at = $2 + yk_e % $4 + yk_row % $5 * "
                                            "$7 + yk_plane % $6 * $8 +\n"
                                            "                      yk_plane / $6 * $9;\n"
                                            "$W yk_result = $n_yk_widen($n_yk_given.value);\n"
                                            "if ($3) yk_result = "
                                            "$n_yk_widen($n_yk_buffer[yk_at]);\n"
                                            "for (int64_t yk_t = 0; yk_t < yk_in.head.array_terms; "
                                            "yk_t++)\n"
                                            "    yk_result = $n_yk_merge(yk_result, "
                                            "yk_in.head.of_groups\n"
                                            "        ? ((YK_GLOBAL $W *)$n_yk_terms)[yk_t * $1 + "
                                            "yk_e]\n"
                                            "        : $n_yk_widen($n_yk_terms[yk_t * $1 + "
                                            "yk_e]));\n"
                                            "$n_yk_buffer[yk_at] = $n_yk_narrow(yk_result);\n}\n");
}

void yk_write_finishing_kernel(yk_device_writer *to)
{
    const yk_kernel *kernel = &to->info->source;
    int buffers = 1;
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        buffers += yk_param_reduces(param);
        to->first_word[index + 1] =
            to->first_word[index] + (yk_param_reduces(param) ? yk_finish_words(param) : 0);
    }
    const char *opening = yk_write_table_parameter(to, YK_FINISH_NAME, "yk_finish_table",
                                                   sizeof(yk_finish_table), buffers);
    fputs(", YK_GLOBAL char *yk_workspace", to->out);
    yk_write_each(to, YK_REDUCTIONS, ", YK_GLOBAL $T *$n_yk_buffer");
    fputs(opening, to->out);
    yk_write_each(to, YK_REDUCTIONS,
                  "$GE"
                  "YK_GLOBAL $T *const $n_yk_terms = (YK_GLOBAL $T *)(yk_workspace + $0);\n");
    if (yk_writer_has(to, YK_SCALARS))
        write_scalars_finished(to);
    write_arrays_finished(to);
    fputs("}\n", to->out);
}
