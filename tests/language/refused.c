/* Bodies that are right on cores, and that a device refuses. */
#include "bodies.h"

#include <complex.h>

/* clang-format off */
/* NOLINTBEGIN: these are the mistakes */

static double time_step = 0.5;
enum { WIDTH = 3 };
static double helper(double a) { return a; }
#define SCALED(a) (time_step * (a))

YK_KERNEL(variable, (i), TEST_PARAMS, {
    /* Neither a comment; nor a statement of several lines moves the place. */
    YK_AT(y, i, 0) = YK_AT(x, i); YK_AT(y, i, 1) = 1;
    YK_AT(y, i, 2) = YK_AT(x, i) +
                     SCALED(YK_AT(x, i)) +
                     YK_AT(x, i);
})
YK_KERNEL(enumerator, (i), TEST_PARAMS, {
    for (int n = 0; n < WIDTH; n++)
        YK_AT(y, i, n) = 1;
})
YK_KERNEL(function, (i), TEST_PARAMS, {
    YK_AT(y, i, 0) = 0;
    YK_AT(y, i, 1) = helper(1);
})

YK_SHARED(units, typedef double metres;)
YK_SHARED(shapes,
    static inline double one(void) { return 1; }
    static inline metres edge(void) { return one(); }
)
YK_KERNEL_WITH(block_missing, (i), TEST_PARAMS, ((uses, shapes)), { YK_AT(y, i, 0) = edge(); })
YK_SHARED(volumes, static const metres depth = 2;)
YK_KERNEL_WITH(blocks_swapped, (i), TEST_PARAMS, ((uses, volumes), (uses, units)), { YK_AT(y, i, 0) = depth; })
YK_KERNEL(no_block, (i), TEST_PARAMS, { YK_AT(y, i, 0) = one() + 1; })

YK_SHARED(state, static double now;)
YK_KERNEL_WITH(changeable, (i), TEST_PARAMS, ((uses, state)), { YK_AT(y, i, 0) = 1; })

YK_KERNEL(imaginary, (i), TEST_PARAMS, {
    YK_AT(y, i, 0) = 0;
    YK_AT(y, i, 1) = cabs(ctan(YK_AT(x, i) * I));
})
YK_KERNEL(too_precise, (i), TEST_PARAMS, { YK_AT(y, i, 0) = (double)expl(YK_AT(x, i)); })
YK_KERNEL(any_length, (i), TEST_PARAMS, {
    double own[i + 1];
    own[i] = 1;
    YK_AT(y, i, 0) = own[i];
})
YK_KERNEL(two_spaces, (i), TEST_PARAMS, {
    const double zero = 0, *p = &zero;
    if (i > 0)
        p = &YK_AT(x, i);
    YK_AT(y, i, 0) = *p;
})

const char test_mistakes_file[] = __FILE__;
YK_SHARED(lookups,
    static inline const double *weights(void) { static const double inner[3] = {1, 2, 3}; return inner; }
)
YK_KERNEL_WITH(returned_table, (i), TEST_PARAMS, ((uses, lookups)), { YK_AT(y, i, 0) = weights()[i % 3]; })

const test_mistake test_mistakes[] = {
    {&variable, "SCALED(YK_AT(x, i)) +", "the body", "'time_step' is none of those. Pass a variable as", false},
    {&enumerator, "n < WIDTH", "the body", "an enum or a type in a YK_SHARED block", false},
    {&function, "= helper(1)", "the body", "'helper' is none of those. Define it in a YK_SHARED", false},
    {&block_missing, "metres edge", "the shared block 'shapes'", "add (uses, units) to the kernel's parts before (uses, shapes)", false},
    {&blocks_swapped, "metres depth", "the shared block 'volumes'", "move (uses, units) before (uses, volumes)", false},
    {&no_block, "one() + 1", "the body", "add (uses, shapes) to the kernel's parts.", false},
    {&changeable, "double now", "the shared block 'state'", "Make it `static const`", false},
    {&imaginary, "* I)", "the body", "Define it in a YK_SHARED block", false},
    {&too_precise, "expl", "the body", "Use double", false},
    {&any_length, "own[i + 1]", "the body", "(scratch, T, name)", true},
    {&two_spaces, "p = &YK_AT", "the body", "one pointer for each", true},
    {&returned_table, "double inner[3]", "the shared block 'lookups'", "move it out of the function", true},
    {NULL, NULL, NULL, NULL, false}};

/* NOLINTEND */
/* clang-format on */
