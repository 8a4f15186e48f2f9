/* What the files that write a device program share. */
#ifndef YOKE_CODEGEN_DEVICE_WRITER_H
#define YOKE_CODEGEN_DEVICE_WRITER_H

#include "codegen/source.h"
#include "codegen/text.h"

/* Sets of parameters. */
enum {
    YK_INPUTS = 1 << YK_PARAM_IN,
    YK_OUTPUTS = 1 << YK_PARAM_OUT | 1 << YK_PARAM_INOUT,
    YK_VALUES = 1 << YK_PARAM_VALUE,
    YK_DENSE_SCRATCH = 1 << YK_PARAM_SCRATCH,
    YK_SCALARS = 1 << YK_PARAM_REDUCTION,
    YK_PLAIN_BINS = 1 << YK_PARAM_ARRAY_REDUCTION,
    /* These two are for floats, whose sums need care. */
    YK_WIDE_BINS = YK_PLAIN_BINS << 1,
    YK_FLOAT_SCALARS = YK_WIDE_BINS << 1,
    YK_INTERLEAVED_SCRATCH = YK_FLOAT_SCALARS << 1,
    YK_ATOMIC_BINS = YK_INTERLEAVED_SCRATCH << 1,
    YK_BINS = YK_PLAIN_BINS | YK_WIDE_BINS,
    YK_REDUCTIONS = YK_SCALARS | YK_BINS
};

/* For one of the program's kernels. */
typedef struct yk_device_writer {
    FILE *out;
    const yk_language *language;
    const yk_kernel_info *info;
    const yk_device_recipe *recipe;
    const yk_text *text;
    int first_word[YK_MAX_PARAMS + 1]; /* of each parameter in the table, and then their end */
} yk_device_writer;

/* Writes `pattern` for each parameter in `set`. In the pattern, $n is the parameter's name, $T its
 * type, $W that of its copies' elements, $0 to $9 its words in the table, $L its layout, and
 * $S what exchanges one between a warp's threads. $G2 declares NAME_yk_given, whose `value` has the
 * bits from word 2 on, and $GE the same with its last words. $f is the text that combines two
 * partial results. $r is `restrict`, except for a value, which may share an array's buffer, and for
 * a reduction, whose work-items read each other's results. */
void yk_write_each(const yk_device_writer *to, unsigned set, const char *pattern);
void yk_write_pattern(const yk_device_writer *to, int param, const char *pattern);
bool yk_writer_has(const yk_device_writer *to, unsigned set);

/* Writes up to the end of a kernel's first parameter, and returns what must start its block. */
const char *yk_write_table_parameter(const yk_device_writer *to, const char *name, const char *head,
                                     size_t head_bytes, int buffers);

/* ---- From device_body.c ---- */

void yk_write_body_kernel(yk_device_writer *to);

/* ---- From device_reduce.c ---- */

/* The functions that reductions and counters call. */
void yk_write_combiners(const yk_device_writer *to);
/* In the body's kernel: before the loops, and after them. */
void yk_write_reductions_start(const yk_device_writer *to);
void yk_write_reductions_end(const yk_device_writer *to);
void yk_write_finishing_kernel(yk_device_writer *to);

#endif
