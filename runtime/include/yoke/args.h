/* What follows the range in YK_FOR and YK_TASK: one argument per kernel parameter, in order, and
 * any options. These calls only fill in a struct. The submission checks it and copies what it
 * keeps. */
#ifndef YOKE_ARGS_H
#define YOKE_ARGS_H

#include <yoke/detail/element_types.h>
#include <yoke/types.h>

YK_BEGIN_DECLS

typedef enum yk_axis_kind {
    YK_AXIS_WHOLE,
    YK_AXIS_FIXED,
    YK_AXIS_FOLLOW
} yk_axis_kind;

/* The indices that one iteration touches along one axis of an array. Make it with the calls below.
 */
typedef struct yk_axis {
    yk_axis_kind kind;
    int loop_axis;
    int64_t scale, low, high, divisor;
    int64_t halo_before, halo_after;
} yk_axis;

/* Gives the box that the iterations in `range` touch. It must depend on its arguments alone, and a
 * part of a range must give a part of its box. It is called during the submission only. */
typedef yk_box (*yk_access_function)(const yk_box *range, void *context);

typedef enum yk_arg_kind {
    YK_ARG_ALL,
    YK_ARG_OWN,
    YK_ARG_ROWS,
    YK_ARG_COLUMNS,
    YK_ARG_MAP,
    YK_ARG_CSR,
    YK_ARG_CUSTOM,
    YK_ARG_INT,
    YK_ARG_UINT,
    YK_ARG_REAL,
    YK_ARG_SCRATCH,
    YK_ARG_INDEXED,
    YK_ARG_VALUE,
    YK_OPTION_STEP = 64,
    YK_OPTION_DEVICES,
    YK_OPTION_SCHEDULER,
    YK_OPTION_RATIO,
    YK_OPTION_DIV,
    YK_OPTION_SPLIT_AXIS,
    YK_OPTION_TARGET,
    YK_OPTION_PRIORITY,
    YK_OPTION_NAME,
    YK_OPTION_GROUP,
    YK_OPTION_DEPEND
} yk_arg_kind;

enum {
    YK_CLIPPED = 1,
    YK_WITHOUT_CORNERS = 2,
    YK_IN_PLACE = 4,
    YK_ACCUMULATE = 8,
    YK_RELATIVE = 16,
    YK_OVERWRITE = 32,
    YK_DISTINCT = 64
};

enum {
    YK_MAX_INDICES = 8
};

typedef struct yk_arg {
    yk_arg_kind kind;
    unsigned flags;
    yk_mode mode; /* for yk_call and yk_depend */
    yk_array *array;
    union {
        struct {
            int rank;
            yk_axis axis[YK_MAX_AXES];
        } map;
        struct {
            yk_access_function function;
            void *context;
        } custom;
        struct {
            int count;
            yk_array *arrays[YK_MAX_INDICES];
        } indices;
        struct {
            const void *address;
            yk_type type;
        } value;
        yk_array *row_starts;
        int64_t integer;
        uint64_t natural;
        double real;
        const char *text;
        const void *address;
        yk_shape shape;
    } as;
} yk_arg;

/* ---- Accesses: the part of an array that each iteration touches ---- */

/* The whole array. Also the target of a reduction, or a Yoke scalar for a `value` parameter. */
YK_API yk_arg yk_all(yk_array *array);
/* Iteration (i, j) touches element (i, j). Array axes beyond the loop's are whole. */
YK_API yk_arg yk_own(yk_array *array);
/* As yk_own, and reads `width` elements further in every direction, diagonals included. */
YK_API yk_arg yk_halo(yk_array *array, int64_t width);
/* The first array axis follows the first loop axis; the others are whole. */
YK_API yk_arg yk_rows(yk_array *array);
/* The last array axis follows the first loop axis; the others are whole. */
YK_API yk_arg yk_columns(yk_array *array);
/* A fixed box, whatever the iteration: what a task usually works on. */
YK_API yk_arg yk_tile(yk_array *array, yk_box box);
/* One yk_axis per array axis. YK_MAP(array, axes...) counts them. */
YK_API yk_arg yk_map(yk_array *array, int rank, const yk_axis *axes);
/* Row i of a CSR matrix: elements row_starts[i] up to row_starts[i + 1] of a 1-D array, where i is
 * the first loop index. `row_starts` holds 32- or 64-bit integers that never decrease. The
 * submission reads them, so it first waits for any loop that writes them. */
YK_API yk_arg yk_csr_rows(yk_array *array, yk_array *row_starts);
/* The rows, along the first axis, that index arrays name. Each index holds integers and is passed
 * to an `in` parameter too, whose access says which of its elements an iteration goes by. The first
 * submission after an index has changed waits for its values and reads them. One outside the array
 * is refused, unless the access is yk_clipped, and so is a row that two iterations would write.
 * YK_INDEXED(array, indices...) counts them. */
YK_API yk_arg yk_indexed(yk_array *array, int count, yk_array *const *indices);
/* Whatever box `function` gives, which must lie inside the array. Such work is planned anew at each
 * submission. */
YK_API yk_arg yk_custom(yk_array *array, yk_access_function function, void *context);

/* Axes for YK_MAP. With i the index on `loop_axis`, an iteration touches: */
YK_API yk_axis yk_whole(void);                       /* every index */
YK_API yk_axis yk_fixed(int64_t begin, int64_t end); /* begin up to, and without, end */
YK_API yk_axis yk_follow(int loop_axis);             /* i */
YK_API yk_axis yk_window(int loop_axis, int64_t low,
                         int64_t high); /* i + low to i + high, both in */
/* floor((scale * i + low) / divisor) to floor((scale * i + high) / divisor), both in */
YK_API yk_axis yk_affine(int loop_axis, int64_t scale, int64_t low, int64_t high, int64_t divisor);
/* The i-th tile of `size` indices. yk_clipped cuts the last one short. */
YK_API yk_axis yk_tiles(int loop_axis, int64_t size);
/* Adds a halo to an axis. A halo widens the read, never the write. */
YK_API yk_axis yk_widen(yk_axis axis, int64_t before, int64_t after);

/* The access stops at the array's edge, because the kernel does. Reads still pass periodic ends. */
YK_API yk_arg yk_clipped(yk_arg access);
/* The halo is read along one axis at a time, as by a 5-point stencil, so corners need not move. */
YK_API yk_arg yk_without_corners(yk_arg access);
/* Allows reading around what this same loop writes, as red-black sweeps do. You promise that no
 * iteration reads an element which another one writes. */
YK_API yk_arg yk_in_place(yk_arg access);
/* Allows writes anywhere in boxes that overlap, as in a permutation. You promise that no iteration
 * writes an element which another one reads or writes. Elements that are not written keep their
 * values. */
YK_API yk_arg yk_distinct(yk_arg access);
/* A reduction combines with its target's old value rather than overwriting it. */
YK_API yk_arg yk_accumulate(yk_arg access);

/* For a task: the kernel indexes from the box's first corner, which is element 0 on each axis. */
YK_API yk_arg yk_relative(yk_arg access);
/* Promises that all of an `out` is written, so that its old values need not be fetched. Yoke works
 * that out itself for most bodies, but not for hand-written versions and host tasks. */
YK_API yk_arg yk_overwrite(yk_arg access);

/* For yk_call, which has no parameters to say so: how the function uses an access. */
YK_API yk_arg yk_in(yk_arg access);
YK_API yk_arg yk_out(yk_arg access);
YK_API yk_arg yk_inout(yk_arg access);

/* ---- Values, copied at submission. One that its parameter's type cannot hold is refused. ---- */

YK_API yk_arg yk_int(int64_t value);
YK_API yk_arg yk_uint(uint64_t value);
YK_API yk_arg yk_real(double value);
/* A value of any element type, such as a struct or a complex number, which must still be at
 * `address` when it is submitted. YK_VALUE(x) takes any expression, and finds its type. */
YK_API yk_arg yk_value_of(yk_type type, const void *address);
/* For a `scratch` parameter: `count` elements of its own for each iteration, not initialised. */
YK_API yk_arg yk_scratch(int64_t count);

/* ---- Options, which override the runtime's configuration for one loop or task ---- */

/* A positive step per loop axis. YK_STEP(2, 1) makes the shape. */
YK_API yk_arg yk_steps(yk_shape steps);
/* Some of the runtime's devices, such as "cpu" or "cpu:2,opencl:1". */
YK_API yk_arg yk_devices(const char *devices);
YK_API yk_arg yk_sched(const char *scheduler);
/* The CPU cores' part of the iterations, from 0 to 1: fixed under `static`, else a first guess. */
YK_API yk_arg yk_ratio(double cpu_part);
/* The number of sub-ranges for `lp-split`; `lp-quick` trains on one of them. */
YK_API yk_arg yk_div(int parts);
/* The loop axis to cut. By default, the first that has an iteration for every worker. */
YK_API yk_arg yk_split_axis(int loop_axis);
/* The kind of device that `static` runs a task on, if the task can run on one. Unlike yk_devices,
 * it does not bind the other schedulers. */
YK_API yk_arg yk_target(yk_device_kind kind);
/* Among ready tasks and dynamically placed chunks, higher goes first. The default is 0. */
YK_API yk_arg yk_priority(int priority);
/* For messages and schedulers. It is copied, and cut at 31 bytes. */
YK_API yk_arg yk_name(const char *name);
/* For a task from a .cl file: the work-group size, per axis of the range. YK_WORK_GROUP(16, 16)
 * makes it. */
YK_API yk_arg yk_work_group(yk_shape size);
/* For a task: orders it as if it read or wrote `address`, which is only a label. Nothing is moved.
 * With several ranks, every such task runs on rank 0. */
YK_API yk_arg yk_depend(yk_mode mode, const void *address);

YK_END_DECLS

#define YK_STEP(...) yk_steps(YK_SHAPE(__VA_ARGS__))
#define YK_WORK_GROUP(...) yk_work_group(YK_SHAPE(__VA_ARGS__))

#ifdef __cplusplus
extern "C++" inline yk_arg yk_map_literal_(yk_array *array, std::initializer_list<yk_axis> axes)
{
    return yk_map(array, static_cast<int>(axes.size()), axes.begin());
}
extern "C++" template <class yk_T_> yk_arg yk_value_literal_(const yk_T_ &value)
{
    return yk_value_of(YK_TYPE_OF_(yk_T_), &value);
}
#define YK_VALUE(...) (yk_value_literal_(__VA_ARGS__))
#define YK_MAP(array, ...) (yk_map_literal_(array, {__VA_ARGS__}))
extern "C++" inline yk_arg yk_indexed_literal_(yk_array *array,
                                               std::initializer_list<yk_array *> indices)
{
    return yk_indexed(array, static_cast<int>(indices.size()), indices.begin());
}
#define YK_INDEXED(array, ...) (yk_indexed_literal_(array, {__VA_ARGS__}))
#else
#define YK_VALUE(...) YK_VALUE_(__typeof__(((void)0, (__VA_ARGS__))), __VA_ARGS__)
#define YK_VALUE_(T, ...) yk_value_of(YK_TYPE_OF_(T), (T[]){__VA_ARGS__})
#define YK_MAP(array, ...) yk_map(array, YK_LENGTH_(yk_axis, __VA_ARGS__), (yk_axis[]){__VA_ARGS__})
#define YK_INDEXED(array, ...) \
    yk_indexed(array, YK_LENGTH_(yk_array *, __VA_ARGS__), (yk_array *[]){__VA_ARGS__})
#endif

#endif
