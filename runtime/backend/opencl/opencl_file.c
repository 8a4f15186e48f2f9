/* Kernels from the user's own .cl files. */
#include "backend/opencl/opencl.h"
#include "base/status.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

yk_status yk_opencl_read_file(const char *path, char **text)
{
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    *text = NULL;
    errno = file ? 0 : errno;
    const ssize_t length = file ? getdelim(text, &capacity, '\0', file) : -1;
    const int error = errno;
    if (file)
        fclose(file);
    if (length > 0 && (*text)[length - 1] != '\0')
        return YK_OK;
    free(*text);
    return YK_FAIL(YK_ERROR_BUILD, "cannot read '%s': %s", path,
                   error ? strerror(error) : "it is empty, or not UTF-8 text");
}

/* The name may be a typedef's or a vector's, which tells nothing. */
static bool is_another_type(const char *name, yk_type type)
{
    static const char *const names[] = {
        [YK_I8] = "char",   [YK_I16] = "short",  [YK_I32] = "int",  [YK_I64] = "long",
        [YK_U8] = "uchar",  [YK_U16] = "ushort", [YK_U32] = "uint", [YK_U64] = "ulong",
        [YK_F32] = "float", [YK_F64] = "double"};
    const size_t length = strcspn(name, "*");
    for (size_t other = 0; other < sizeof names / sizeof names[0]; other++)
        if (strlen(names[other]) == length && strncmp(name, names[other], length) == 0)
            return other != type;
    return false;
}

yk_status yk_opencl_check_signature(cl_kernel entry, const yk_kernel *kernel)
{
    cl_uint count = 0;
    YK_TRY(YK_OPENCL(clGetKernelInfo, entry, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    if (count != (cl_uint)kernel->param_count)
        return YK_FAIL(YK_ERROR_BUILD, "it has %d parameters, but %u in its file",
                       kernel->param_count, count);
    for (cl_uint index = 0; index < count; index++) {
        const yk_param *param = &kernel->params[index];
        char name[256] = "";
        if (clGetKernelArgInfo(entry, index, CL_KERNEL_ARG_TYPE_NAME, sizeof name, name, NULL) ==
                CL_SUCCESS &&
            (is_another_type(name, param->type) ||
             (strchr(name, '*') != NULL) != yk_param_is_array(param)))
            return YK_FAIL(YK_ERROR_BUILD, "parameter '%s' is %s%s, but %s in its file",
                           param->name, yk_type_name(param->type),
                           yk_param_is_array(param) ? "*" : "", name);
    }
    return YK_OK;
}

/* ---- Launching ---- */

/* The kernel's pointer is the start of a buffer, so any other box needs a dense copy. */
static bool needs_dense_copy(const yk_run *run, int index)
{
    const yk_view *view = &run->places[index].view;
    return yk_param_is_array(run->loop->operands[index].param) && !yk_box_is_empty(&view->box) &&
           (yk_view_position(view, &view->box) != 0 || !yk_view_is_contiguous(view));
}

static bool is_same_box(const yk_run *run, int one, int other)
{
    const yk_view *a = &run->places[one].view, *b = &run->places[other].view;
    return yk_param_is_array(run->loop->operands[other].param) && a->data == b->data &&
           yk_box_equal(&a->box, &b->box);
}

/* Operands with equal boxes of one array share the first one's copy. */
static yk_kept_buffer *dense_copy_of(yk_context *context, const yk_run *run, int index)
{
    int owner = 0;
    while (!is_same_box(run, index, owner))
        owner++;
    return &yk_opencl_of(context)->dense_copies[owner];
}

static yk_status move_box(yk_context *context, yk_operation *operation, const yk_run *run,
                          int index, bool pack)
{
    const yk_place *place = &run->places[index];
    const yk_place dense = {
        .memory = place->memory,
        .view = yk_view_dense(dense_copy_of(context, run, index)->buffer, &place->view.box)};
    const yk_copy copy = {.from = pack ? *place : dense,
                          .to = pack ? dense : *place,
                          .element_size = yk_type_size(run->loop->operands[index].param->type)};
    return yk_opencl_enqueue_copy(context, operation, &copy);
}

static yk_status set_argument(yk_context *context, yk_operation *operation, cl_kernel entry,
                              const yk_run *run, int index, const yk_view *view)
{
    const yk_operand *operand = &run->loop->operands[index];
    if (!yk_param_is_array(operand->param))
        return YK_OPENCL(clSetKernelArg, entry, (cl_uint)index,
                         (size_t)yk_type_size(operand->param->type), view->data);
    void *buffer = view->data;
    if (needs_dense_copy(run, index)) {
        yk_kept_buffer *dense = dense_copy_of(context, run, index);
        YK_TRY(yk_context_reserve(context, dense, yk_view_bytes(view, operand->param)));
        if (operand->reads)
            YK_TRY(move_box(context, operation, run, index, true));
        buffer = dense->buffer;
    }
    return YK_OPENCL(clSetKernelArg, entry, (cl_uint)index, sizeof(cl_mem), &buffer);
}

static yk_status enqueue_range(yk_commands *commands, cl_kernel entry, const yk_run *run)
{
    const yk_kernel *kernel = &run->loop->kernel->source;
    const yk_shape *group = &run->loop->options.work_group;
    size_t offset[YK_MAX_LOOP_AXES], global[YK_MAX_LOOP_AXES], local[YK_MAX_LOOP_AXES];
    for (int axis = 0; axis < kernel->rank; axis++) {
        offset[axis] = (size_t)run->range.box.axis[axis].begin;
        global[axis] = (size_t)yk_span_length(run->range.box.axis[axis]);
        local[axis] = (size_t)group->extent[axis];
    }
    return YK_OPENCL(clEnqueueNDRangeKernel, commands->queue, entry, (cl_uint)kernel->rank, offset,
                     global, group->rank ? local : NULL, 0, NULL, yk_commands_event(commands));
}

yk_status yk_opencl_enqueue_file(yk_context *context, yk_operation *operation, cl_kernel entry,
                                 const yk_run *run, const yk_view *views)
{
    const yk_loop *loop = run->loop;
    for (int index = 0; index < loop->operand_count; index++)
        YK_TRY(set_argument(context, operation, entry, run, index, &views[index]));
    YK_TRY(enqueue_range(yk_commands_of(operation), entry, run));
    for (int index = 0; index < loop->operand_count; index++)
        if (yk_param_writes(loop->operands[index].param) && needs_dense_copy(run, index))
            YK_TRY(move_box(context, operation, run, index, false));
    return YK_OK;
}
