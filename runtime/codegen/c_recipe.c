#include "codegen/c_recipe.h"

#include <stdio.h>
#include <string.h>

/* In the order of their trials. */
enum {
    JAMS = 8, /* the first so many changes are the loop nests for a body with a loop inside */
    FIRST_GUESS = JAMS,
    OTHER_STORES,
    OTHER_SPLITTING,
    OTHER_PREFETCHING,
    OTHER_COMPILER,
    TWO_ROWS,
    OTHER_ALIGNMENT,
    OTHER_WIDTH,
    OTHER_TAIL,
    FOUR_ROWS
};

_Static_assert(FOUR_ROWS + 1 == YK_C_CHANGES, "each change has a number");

enum {
    SHORT_ROW = 128 /* iterations, among which one more vector counts */
};

/* ---- The processor ---- */

#ifdef __x86_64__

static int widest_vector(void)
{
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return 64;
    return __builtin_cpu_supports("avx2") ? 32 : 16;
}

#else

static int widest_vector(void)
{
    return 16;
}

#endif

/* gcc is then kept from the instruction sets that have fused multiply-adds. */
static bool lacks_fma(const yk_c_loops *loops, const yk_c_recipe *recipe)
{
    return recipe->family == YK_GCC && yk_c_tempts_contraction(loops);
}

static int widest_for(const yk_c_loops *loops, const yk_c_recipe *recipe)
{
    return lacks_fma(loops, recipe) && widest_vector() > 32 ? 32 : widest_vector();
}

/* ---- Choosing ---- */

static bool may_use(const yk_c_loops *loops, const yk_c_options *options, yk_compiler_family family)
{
    for (int loop = 0; loop < loops->count; loop++) {
        const yk_c_body *body = loops->bodies[loop];
        if (body->keeps_compiler && !(family == YK_GCC ? body->is_by_gcc : body->is_by_clang))
            return false;
    }
    return options->families[family];
}

static bool may_stream(const yk_c_loops *loops, const yk_c_options *options,
                       const yk_c_recipe *recipe)
{
    return options->may_stream && recipe->aligns && recipe->vector_bytes >= 32 &&
           yk_c_streamable(loops);
}

bool yk_c_recipe_is_valid(const yk_c_loops *loops, const yk_c_options *options,
                          const yk_c_recipe *recipe)
{
    if (!may_use(loops, options, recipe->family) || recipe->tail > YK_TAIL_MASKED ||
        recipe->vector_bytes > widest_for(loops, recipe) || recipe->jam > yk_c_jam_count(loops))
        return false;
    if (recipe->streams && (!may_stream(loops, options, recipe) || recipe->rows > 1))
        return false;
    return (recipe->tail != YK_TAIL_OVERLAPS || yk_c_is_idempotent(loops)) &&
           (!recipe->aligns || loops->step[loops->rank - 1] == 1) &&
           (recipe->rows == 1 || loops->rank > 1);
}

static bool has_row_under(const yk_c_loops *loops, int64_t length)
{
    return loops->row_length == YK_C_VARIES ? loops->has_thin_rows : loops->row_length < length;
}

/* Whether the iterations of a row are unlikely to run in vectors. */
static bool is_scalar(const yk_c_loops *loops)
{
    return loops->step[loops->rank - 1] != 1 || has_row_under(loops, 3) ||
           yk_c_has(loops, YK_PARAM_SCRATCH) || yk_c_has(loops, YK_PARAM_ARRAY_REDUCTION);
}

static yk_c_tail vector_tail(const yk_c_loops *loops, const yk_c_recipe *recipe)
{
    if (is_scalar(loops))
        return YK_TAIL_LOOP;
    if (yk_c_is_idempotent(loops) && !has_row_under(loops, recipe->vector_bytes / 4))
        return YK_TAIL_OVERLAPS;
    return widest_for(loops, recipe) == 64 ? YK_TAIL_MASKED : YK_TAIL_LOOP;
}

static bool has_interior(const yk_c_loops *loops)
{
    for (int axis = 0; axis < loops->rank; axis++)
        if (yk_c_interior(loops, axis).begin < yk_c_interior(loops, axis).end)
            return true;
    return false;
}

static yk_c_recipe first_guess(const yk_c_loops *loops, yk_compiler_family family)
{
    yk_c_recipe recipe = {.family = family, .rows = 1};
    recipe.vector_bytes = widest_for(loops, &recipe);
    recipe.tail = vector_tail(loops, &recipe);
    recipe.aligns = !is_scalar(loops) && !has_row_under(loops, SHORT_ROW);
    return recipe;
}

/* clang mostly does better with straight code, and gcc with a loop inside. */
static yk_compiler_family first_family(const yk_c_loops *loops, const yk_c_options *options)
{
    bool has_loop = false;
    for (int loop = 0; loop < loops->count; loop++)
        has_loop |= loops->bodies[loop]->has_loop;
    if (!may_use(loops, options, YK_GCC) || !may_use(loops, options, YK_CLANG))
        return may_use(loops, options, YK_GCC) ? YK_GCC : YK_CLANG;
    return has_loop && !yk_c_tempts_contraction(loops) ? YK_GCC : YK_CLANG;
}

/* Whether neighbouring rows may read the same elements. */
static bool shares_reads(const yk_c_loops *loops)
{
    return loops->read & loops->off_centre && !is_scalar(loops);
}

static bool apply(const yk_c_loops *loops, int change, yk_c_recipe *recipe)
{
    switch (change) {
    case OTHER_STORES:
        recipe->streams = !recipe->streams;
        recipe->aligns = true;
        return !has_row_under(loops, SHORT_ROW);
    case OTHER_SPLITTING:
        recipe->splits = !recipe->splits;
        return has_interior(loops) && !is_scalar(loops);
    case OTHER_PREFETCHING:
        recipe->prefetches = !recipe->prefetches;
        return !is_scalar(loops);
    case OTHER_COMPILER:
        recipe->family = recipe->family == YK_GCC ? YK_CLANG : YK_GCC;
        recipe->vector_bytes = widest_for(loops, recipe);
        return true;
    case TWO_ROWS:
    case FOUR_ROWS:
        recipe->rows *= 2;
        return recipe->rows == (change == TWO_ROWS ? 2 : 4) && shares_reads(loops);
    case OTHER_ALIGNMENT:
        recipe->aligns = !recipe->aligns;
        return !is_scalar(loops) && loops->rank > 1 && !has_row_under(loops, SHORT_ROW / 2);
    case OTHER_WIDTH:
        recipe->vector_bytes /= 2;
        return recipe->vector_bytes >= 32;
    default:
        if (recipe->tail == YK_TAIL_LOOP)
            return false;
        recipe->tail = YK_TAIL_LOOP;
        recipe->aligns = recipe->streams;
        return true;
    }
}

bool yk_c_recipe_change(const yk_c_loops *loops, const yk_c_options *options,
                        const yk_c_recipe *best, int change, yk_c_recipe *changed)
{
    *changed = first_guess(loops, first_family(loops, options));
    if (change < JAMS) {
        changed->jam = change + 1;
    } else if (best && best->jam) {
        *changed = *best;
        if ((change != OTHER_COMPILER && change != OTHER_WIDTH) || !apply(loops, change, changed))
            return false;
    } else if (change == FIRST_GUESS) {
        /* Where memory sets the pace, nothing else can gain. */
        changed->streams = may_stream(loops, options, changed);
        changed->splits = has_interior(loops) && !is_scalar(loops);
    } else {
        *changed = best ? *best : *changed;
        if (!apply(loops, change, changed))
            return false;
    }
    return yk_c_recipe_is_valid(loops, options, changed);
}

yk_c_promise yk_c_recipe_promise(const yk_c_loops *loops, const yk_c_recipe *recipe)
{
    if (recipe->jam)
        return YK_GAINS_MANY_TIMES;
    return yk_c_temporaries(loops) || recipe->splits ? YK_GAINS_MUCH : YK_GAINS_SOME;
}

/* ---- Codes ---- */

int yk_c_recipe_code(const yk_c_recipe *recipe)
{
    return 1 | (recipe->family == YK_CLANG) << 1 | recipe->vector_bytes / 32 << 2 |
           (int)recipe->tail << 4 | recipe->rows / 2 << 6 | recipe->aligns << 8 |
           recipe->streams << 9 | recipe->jam << 10 | recipe->prefetches << 14 |
           recipe->splits << 15;
}

yk_c_recipe yk_c_recipe_of(int code)
{
    return (yk_c_recipe){.family = code >> 1 & 1 ? YK_CLANG : YK_GCC,
                         .vector_bytes = 16 << (code >> 2 & 3),
                         .tail = (yk_c_tail)(code >> 4 & 3),
                         .rows = 1 << (code >> 6 & 3),
                         .aligns = code >> 8 & 1,
                         .streams = code >> 9 & 1,
                         .prefetches = code >> 14 & 1,
                         .splits = code >> 15 & 1,
                         .jam = code >> 10 & 15};
}

/* ---- Words ---- */

static void add_if(yk_c_words *words, bool condition, const char *text)
{
    const size_t length = strlen(words->text);
    snprintf(words->text + length, sizeof words->text - length, "%s", condition ? text : "");
}

/* The compiler asks the processor what it has, and an emulator such as Valgrind may have less. */
static void add_processor_flags(yk_c_words *flags, const yk_c_loops *loops,
                                const yk_c_recipe *recipe)
{
#if defined(__x86_64__)
    add_if(flags, true, " -march=native");
    add_if(flags, recipe->vector_bytes == 64, " -mprefer-vector-width=512");
    add_if(flags, recipe->vector_bytes == 32, " -mprefer-vector-width=256");
    add_if(flags, widest_for(loops, recipe) < 64, " -mno-avx512f");
    add_if(flags, lacks_fma(loops, recipe), " -mno-fma -mno-fma4");
#elif defined(__aarch64__)
    add_if(flags, !lacks_fma(loops, recipe), " -mcpu=native");
#else
    (void)flags, (void)loops, (void)recipe;
#endif
}

yk_c_words yk_c_recipe_flags(const yk_c_loops *loops, const yk_c_recipe *recipe)
{
    const bool allows_fma = loops->kernels[0]->allows_fma;
    yk_c_words flags = {"-O3 -fno-math-errno -fno-trapping-math -fno-strict-aliasing"};
    add_if(&flags, yk_c_is_cpp(loops), " -std=c++17 -fno-exceptions -w");
    add_if(&flags, !yk_c_is_cpp(loops),
           " -std=c11 -Werror=implicit-function-declaration -Werror=implicit-int");
    add_if(&flags, true, allows_fma ? " -ffp-contract=fast" : " -ffp-contract=off");
    add_if(&flags, recipe->family == YK_GCC, " -fno-tree-loop-distribute-patterns");
    add_if(&flags, recipe->family == YK_GCC && !allows_fma && !lacks_fma(loops, recipe),
           " -fno-tree-slp-vectorize");
    add_if(&flags, recipe->family == YK_GCC && !recipe->jam && !is_scalar(loops),
           " -fno-thread-jumps");
    add_if(&flags, recipe->family == YK_GCC && recipe->jam,
           " -fno-loop-unroll-and-jam -fno-loop-interchange -fno-split-loops -fno-unswitch-loops");
    add_if(&flags, recipe->family == YK_GCC, " -fcx-fortran-rules");
    add_if(&flags, loops->bodies[0]->has_signed_char, " -fsigned-char");
    add_if(&flags, loops->bodies[0]->has_unsigned_char, " -funsigned-char");
    add_processor_flags(&flags, loops, recipe);
    return flags;
}

static bool has_constant_strides(const yk_c_loops *loops)
{
    YK_EACH_C_OPERAND(operand, loops)
    if (operand->stride[0] != YK_C_VARIES)
        return true;
    return false;
}

yk_c_words yk_c_recipe_describe(const yk_c_loops *loops, const yk_c_recipe *recipe)
{
    yk_c_words words;
    snprintf(words.text, sizeof words.text, "by %s, with %d-bit vectors",
             recipe->family == YK_GCC ? "gcc" : "clang", 8 * recipe->vector_bytes);
    add_if(&words, has_constant_strides(loops), ", constant strides");
    add_if(&words, recipe->jam, ", jammed iterations");
    add_if(&words, recipe->rows > 1, recipe->rows == 2 ? ", 2 rows at once" : ", 4 rows at once");
    add_if(&words, recipe->splits, ", the interior apart");
    add_if(&words, recipe->prefetches, ", prefetching");
    add_if(&words, recipe->streams, ", non-temporal stores");
    return words;
}
