/* Runs a chunk on an OpenCL device, in one launch. */
#include "base/status.h"
#include "device/launch.h"
#include "device/opencl.h"

#include <stdlib.h>
#include <string.h>

/* Work-items' scratch and partial results may take this much; beyond it, fewer groups are launched.
 */
enum {
    WORKSPACE_BUDGET = 32 << 20,
    ALIGNMENT = 128
};

static bool is_private(const yk_param *param)
{
    return param->kind == YK_PARAM_SCRATCH || yk_param_reduces(param);
}

static int64_t bytes_of(const yk_param *param, const yk_view *view)
{
    return yk_box_volume(&view->box) * yk_type_size(param->type);
}

/* Gives each private parameter `slots` copies in the workspace, and finds where they start, in
 * bytes. */
static yk_status lay_out_workspace(yk_context *context, const yk_kernel *kernel,
                                   const yk_view *views, int64_t slots, int64_t *starts)
{
    int64_t bytes = 0;
    for (int index = 0; index < kernel->param_count; index++) {
        starts[index] = bytes;
        if (is_private(&kernel->params[index]))
            bytes += (slots * bytes_of(&kernel->params[index], &views[index]) / ALIGNMENT + 1) *
                     ALIGNMENT;
    }
    return yk_opencl_reserve(context, bytes);
}

/* ---- Partial results ---- */

/* The first `slots` copies of each reduction, on their way to the host. */
typedef struct readback {
    int64_t slots;
    int64_t places[YK_MAX_PARAMS]; /* in `data` */
    char *data;
} readback;

static int64_t result_bytes(const yk_param *param, const yk_view *view)
{
    return yk_param_reduces(param) ? bytes_of(param, view) : 0;
}

static yk_status enqueue_readback(yk_context *context, const yk_kernel *kernel,
                                  const yk_view *views, const int64_t *starts, readback *results)
{
    int64_t total = 0;
    for (int index = 0; index < kernel->param_count; index++) {
        results->places[index] = total;
        total += yk_ceil_div(results->slots * result_bytes(&kernel->params[index], &views[index]),
                             ALIGNMENT) *
                 ALIGNMENT;
    }
    results->data = malloc((size_t)total + 1);
    if (!results->data)
        return YK_OUT_OF_MEMORY();
    for (int index = 0; index < kernel->param_count; index++) {
        const int64_t bytes = results->slots * result_bytes(&kernel->params[index], &views[index]);
        if (bytes > 0)
            YK_TRY(YK_OPENCL(clEnqueueReadBuffer, context->queue, context->workspace, CL_FALSE,
                             (size_t)starts[index], (size_t)bytes,
                             results->data + results->places[index], 0, NULL, NULL));
    }
    return YK_OK;
}

/* Merges them into the chunk's partial results, and returns their size. */
static uint64_t merge_readback(const yk_kernel *kernel, const yk_view *views,
                               const readback *results)
{
    int64_t total = 0;
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        const int64_t bytes = result_bytes(param, &views[index]);
        for (int64_t slot = 0; bytes > 0 && slot < results->slots; slot++)
            param->reduction->merge(views[index].data,
                                    results->data + results->places[index] + slot * bytes,
                                    yk_box_volume(&views[index].box));
        total += results->slots * bytes;
    }
    return (uint64_t)total;
}

/* ---- Hand-written versions ---- */

static yk_status mark_time(yk_commands *commands)
{
    return commands->timed ? YK_OPENCL(clEnqueueMarkerWithWaitList, commands->queue, 0, NULL,
                                       yk_commands_event(commands))
                           : YK_OK;
}

/* Each reduction gets one copy on the device, which starts at the identity. Scratch gets no buffer.
 */
static yk_status enqueue_native(yk_context *context, yk_commands *commands,
                                const yk_program *program, const yk_run *run,
                                const yk_view *host_views, const int64_t *starts)
{
    const yk_kernel *kernel = &run->loop->kernel->source;
    yk_view views[YK_MAX_PARAMS];
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        views[index] = host_views[index];
        if (!yk_param_reduces(param) || yk_box_is_empty(&views[index].box))
            continue;
        YK_TRY(YK_OPENCL(clEnqueueWriteBuffer, context->queue, context->workspace, CL_FALSE,
                         (size_t)starts[index], (size_t)bytes_of(param, &views[index]),
                         views[index].data, 0, NULL, NULL));
        views[index].data = context->workspace;
        views[index].offset += starts[index] / yk_type_size(param->type);
    }
    yk_launch launch = yk_launch_make(run->loop, &run->range, views);
    launch.queue = context->queue;
    launch.program = program->program;
    YK_TRY(mark_time(commands));
    YK_TRY(yk_launch_call(run->loop->kernel->opencl->function, &launch));
    return mark_time(commands);
}

/* ---- Generated programs ---- */

static int64_t affordable_groups(const yk_context *context, const yk_kernel *kernel,
                                 const yk_view *views)
{
    int64_t bytes_per_item = 1;
    for (int index = 0; index < kernel->param_count; index++)
        if (is_private(&kernel->params[index]))
            bytes_per_item += bytes_of(&kernel->params[index], &views[index]);
    return yk_clamp(WORKSPACE_BUDGET / bytes_per_item / context->device->group_size, 1,
                    context->most_groups);
}

/* Fills in the table's geometry, and returns the number of groups to launch. */
static int64_t cut_into_tiles(const yk_context *context, const yk_range *range, int64_t groups,
                              yk_table *table)
{
    const yk_box numbers = yk_range_numbers(range);
    for (int slot = 0; slot < YK_MAX_LOOP_AXES; slot++) {
        const int axis = slot - (YK_MAX_LOOP_AXES - numbers.rank);
        table->axis[slot].begin = axis < 0 ? 0 : range->box.axis[axis].begin;
        table->axis[slot].step = axis < 0 ? 1 : range->step[axis];
        table->axis[slot].count = axis < 0 ? 1 : numbers.axis[axis].end;
    }
    const int64_t row = numbers.axis[numbers.rank - 1].end, iterations = yk_box_volume(&numbers);
    table->width = context->device->group_size;
    while (table->width / 2 >= row)
        table->width /= 2;
    /* Long tiles pay for the divisions that find them, but there must be enough to go round. */
    const int64_t longest = context->device->group_size == 1 ? 16384 : 16;
    table->tile_length =
        table->width * yk_clamp(iterations / (groups * context->device->group_size), 1, longest);
    table->tiles_per_row = yk_ceil_div(row, table->tile_length);
    table->tiles = iterations / row * table->tiles_per_row;
    return yk_min(groups, yk_ceil_div(table->tiles, context->device->group_size / table->width));
}

static yk_table_param table_entry(const yk_param *param, const yk_view *view, int64_t start)
{
    const int64_t size = yk_type_size(param->type);
    yk_table_param entry = {.offset = view->offset};
    memcpy(entry.stride, view->stride, sizeof entry.stride);
    if (is_private(param)) {
        entry.start = start / size;
        entry.elements = yk_box_volume(&view->box);
    }
    yk_value value = {.u64 = 0};
    if (param->kind == YK_PARAM_VALUE)
        memcpy(&value, view->data, (size_t)size);
    if (yk_param_reduces(param))
        param->reduction->fill(&value, 1);
    memcpy(&entry.bits, &value, sizeof entry.bits);
    return entry;
}

/* `buffers` has one entry per parameter. */
static yk_status enqueue_program(yk_context *context, yk_commands *commands,
                                 const yk_program *program, const yk_kernel *kernel,
                                 const yk_table *table, const cl_mem *buffers, int64_t groups)
{
    if (memcmp(table, &context->tables[context->newest_table], sizeof *table) != 0) {
        context->newest_table = (context->newest_table + 1) % YK_TABLES;
        context->tables[context->newest_table] = *table;
        YK_TRY(YK_OPENCL(clEnqueueWriteBuffer, context->queue, context->table_buffer, CL_FALSE, 0,
                         sizeof *table, &context->tables[context->newest_table], 0, NULL, NULL));
    }
    cl_uint argument = 0;
    YK_TRY(YK_OPENCL(clSetKernelArg, program->kernel, argument++, sizeof(cl_mem),
                     &context->table_buffer));
    for (int index = 0; index < kernel->param_count; index++)
        if (kernel->params[index].kind != YK_PARAM_VALUE)
            YK_TRY(YK_OPENCL(clSetKernelArg, program->kernel, argument++, sizeof(cl_mem),
                             &buffers[index]));
    const size_t local = (size_t)context->device->group_size, global = local * (size_t)groups;
    return YK_OPENCL(clEnqueueNDRangeKernel, context->queue, program->kernel, 1, NULL, &global,
                     &local, 0, NULL, yk_commands_event(commands));
}

yk_status yk_opencl_warm_up(yk_context *context, const yk_program *program, const yk_kernel *kernel)
{
    const yk_table nothing = {.width = 1};
    const cl_mem buffers[YK_MAX_PARAMS] = {NULL};
    yk_commands commands = {.queue = context->queue};
    yk_opencl_begin(context);
    return yk_opencl_end(
        context, enqueue_program(context, &commands, program, kernel, &nothing, buffers, 1));
}

static yk_status enqueue_body(yk_context *context, yk_commands *commands, const yk_program *program,
                              const yk_kernel *kernel, const yk_view *views, const int64_t *starts,
                              yk_table *table, int64_t groups)
{
    cl_mem buffers[YK_MAX_PARAMS];
    for (int index = 0; index < kernel->param_count; index++) {
        table->params[index] = table_entry(&kernel->params[index], &views[index], starts[index]);
        buffers[index] =
            is_private(&kernel->params[index]) ? context->workspace : views[index].data;
    }
    return enqueue_program(context, commands, program, kernel, table, buffers, groups);
}

/* Gives the number of partial results that each reduction will have. */
static yk_status enqueue_run(yk_context *context, yk_commands *commands, const yk_program *program,
                             const yk_run *run, const yk_view *views, int64_t *starts,
                             int64_t *groups)
{
    const yk_kernel_info *info = run->loop->kernel;
    *groups = 1;
    if (yk_kernel_is_from_file(info))
        return yk_opencl_enqueue_file(commands, program->kernel, run, views);
    if (info->opencl) {
        YK_TRY(lay_out_workspace(context, &info->source, views, 1, starts));
        return enqueue_native(context, commands, program, run, views, starts);
    }
    yk_table table = {0};
    *groups = cut_into_tiles(context, &run->range, affordable_groups(context, &info->source, views),
                             &table);
    YK_TRY(lay_out_workspace(context, &info->source, views, *groups * context->device->group_size,
                             starts));
    return enqueue_body(context, commands, program, &info->source, views, starts, &table, *groups);
}

yk_status yk_opencl_run(yk_context *context, const yk_program *program, const yk_run *run,
                        const yk_view *views, bool in_background, uint64_t *bytes_moved)
{
    const yk_kernel *kernel = &run->loop->kernel->source;
    yk_commands commands = {.queue = context->queue, .timed = run->placing != NULL};
    int64_t starts[YK_MAX_PARAMS] = {0};
    readback results = {0};
    yk_opencl_begin(context);
    yk_status status = enqueue_run(context, &commands, program, run, views, starts, &results.slots);
    /* Partial results must be merged before the task ends. */
    if (status == YK_OK && in_background && !yk_kernel_reduces(kernel)) {
        status = yk_opencl_end_in_background(context, yk_commands_final(&commands));
    } else {
        if (status == YK_OK)
            status = enqueue_readback(context, kernel, views, starts, &results);
        status = yk_opencl_end(context, status);
        if (status == YK_OK)
            *bytes_moved = merge_readback(kernel, views, &results);
        free(results.data);
    }
    if (commands.timed)
        yk_meter_add_kernel(&context->meter, &commands);
    return status;
}
