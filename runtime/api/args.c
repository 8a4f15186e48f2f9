/* The calls that fill in a yk_arg. */
#include <yoke/args.h>

yk_arg yk_all(yk_array *array)
{
    return (yk_arg){.kind = YK_ARG_ALL, .array = array};
}

yk_arg yk_own(yk_array *array)
{
    return yk_halo(array, 0);
}

yk_arg yk_halo(yk_array *array, int64_t width)
{
    return (yk_arg){.kind = YK_ARG_OWN, .array = array, .as.integer = width};
}

yk_arg yk_rows(yk_array *array)
{
    return (yk_arg){.kind = YK_ARG_ROWS, .array = array};
}

yk_arg yk_columns(yk_array *array)
{
    return (yk_arg){.kind = YK_ARG_COLUMNS, .array = array};
}

yk_arg yk_tile(yk_array *array, yk_box box)
{
    yk_axis axes[YK_MAX_AXES];
    for (int axis = 0; axis < YK_MAX_AXES; axis++)
        axes[axis] = yk_fixed(box.axis[axis].begin, box.axis[axis].end);
    return yk_map(array, box.rank, axes);
}

yk_arg yk_map(yk_array *array, int rank, const yk_axis *axes)
{
    yk_arg arg = {.kind = YK_ARG_MAP, .array = array, .as.map.rank = axes ? rank : 0};
    for (int axis = 0; axes && axis < rank && axis < YK_MAX_AXES; axis++)
        arg.as.map.axis[axis] = axes[axis];
    return arg;
}

yk_arg yk_csr_rows(yk_array *array, yk_array *row_starts)
{
    return (yk_arg){.kind = YK_ARG_CSR, .array = array, .as.row_starts = row_starts};
}

yk_arg yk_indexed(yk_array *array, int count, yk_array *const *indices)
{
    yk_arg arg = {.kind = YK_ARG_INDEXED, .array = array, .as.indices.count = indices ? count : 0};
    for (int index = 0; indices && index < count && index < YK_MAX_INDICES; index++)
        arg.as.indices.arrays[index] = indices[index];
    return arg;
}

yk_arg yk_custom(yk_array *array, yk_access_function function, void *context)
{
    return (yk_arg){.kind = YK_ARG_CUSTOM, .array = array, .as.custom = {function, context}};
}

yk_axis yk_whole(void)
{
    return (yk_axis){.kind = YK_AXIS_WHOLE};
}

yk_axis yk_fixed(int64_t begin, int64_t end)
{
    return (yk_axis){.kind = YK_AXIS_FIXED, .low = begin, .high = end};
}

yk_axis yk_follow(int loop_axis)
{
    return yk_window(loop_axis, 0, 0);
}

yk_axis yk_window(int loop_axis, int64_t low, int64_t high)
{
    return yk_affine(loop_axis, 1, low, high, 1);
}

yk_axis yk_affine(int loop_axis, int64_t scale, int64_t low, int64_t high, int64_t divisor)
{
    return (yk_axis){.kind = YK_AXIS_FOLLOW,
                     .loop_axis = loop_axis,
                     .scale = scale,
                     .low = low,
                     .high = high,
                     .divisor = divisor};
}

yk_axis yk_tiles(int loop_axis, int64_t size)
{
    return yk_affine(loop_axis, size, 0, size > 0 ? size - 1 : -1, 1);
}

yk_axis yk_widen(yk_axis axis, int64_t before, int64_t after)
{
    axis.halo_before = before;
    axis.halo_after = after;
    return axis;
}

static yk_arg with_flag(yk_arg access, unsigned flag)
{
    access.flags |= flag;
    return access;
}

yk_arg yk_clipped(yk_arg access)
{
    return with_flag(access, YK_CLIPPED);
}

yk_arg yk_distinct(yk_arg access)
{
    return with_flag(access, YK_DISTINCT);
}

yk_arg yk_without_corners(yk_arg access)
{
    return with_flag(access, YK_WITHOUT_CORNERS);
}

yk_arg yk_in_place(yk_arg access)
{
    return with_flag(access, YK_IN_PLACE);
}

yk_arg yk_accumulate(yk_arg access)
{
    return with_flag(access, YK_ACCUMULATE);
}

yk_arg yk_overwrite(yk_arg access)
{
    return with_flag(access, YK_OVERWRITE);
}

yk_arg yk_relative(yk_arg access)
{
    return with_flag(access, YK_RELATIVE);
}

static yk_arg with_mode(yk_arg access, yk_mode mode)
{
    access.mode = mode;
    return access;
}

yk_arg yk_in(yk_arg access)
{
    return with_mode(access, YK_IN);
}

yk_arg yk_out(yk_arg access)
{
    return with_mode(access, YK_OUT);
}

yk_arg yk_inout(yk_arg access)
{
    return with_mode(access, YK_INOUT);
}

yk_arg yk_int(int64_t value)
{
    return (yk_arg){.kind = YK_ARG_INT, .as.integer = value};
}

yk_arg yk_uint(uint64_t value)
{
    return (yk_arg){.kind = YK_ARG_UINT, .as.natural = value};
}

yk_arg yk_real(double value)
{
    return (yk_arg){.kind = YK_ARG_REAL, .as.real = value};
}

yk_arg yk_value_of(yk_type type, const void *address)
{
    return (yk_arg){.kind = YK_ARG_VALUE, .as.value = {address, type}};
}

yk_arg yk_scratch(int64_t count)
{
    return (yk_arg){.kind = YK_ARG_SCRATCH, .as.integer = count};
}

yk_arg yk_steps(yk_shape steps)
{
    return (yk_arg){.kind = YK_OPTION_STEP, .as.shape = steps};
}

yk_arg yk_devices(const char *devices)
{
    return (yk_arg){.kind = YK_OPTION_DEVICES, .as.text = devices};
}

yk_arg yk_sched(const char *scheduler)
{
    return (yk_arg){.kind = YK_OPTION_SCHEDULER, .as.text = scheduler};
}

yk_arg yk_ratio(double cpu_part)
{
    return (yk_arg){.kind = YK_OPTION_RATIO, .as.real = cpu_part};
}

yk_arg yk_div(int parts)
{
    return (yk_arg){.kind = YK_OPTION_DIV, .as.integer = parts};
}

yk_arg yk_split_axis(int loop_axis)
{
    return (yk_arg){.kind = YK_OPTION_SPLIT_AXIS, .as.integer = loop_axis};
}

yk_arg yk_target(yk_device_kind kind)
{
    return (yk_arg){.kind = YK_OPTION_TARGET, .as.integer = kind};
}

yk_arg yk_priority(int priority)
{
    return (yk_arg){.kind = YK_OPTION_PRIORITY, .as.integer = priority};
}

yk_arg yk_name(const char *name)
{
    return (yk_arg){.kind = YK_OPTION_NAME, .as.text = name};
}

yk_arg yk_work_group(yk_shape size)
{
    return (yk_arg){.kind = YK_OPTION_GROUP, .as.shape = size};
}

yk_arg yk_depend(yk_mode mode, const void *address)
{
    return (yk_arg){.kind = YK_OPTION_DEPEND, .mode = mode, .as.address = address};
}
