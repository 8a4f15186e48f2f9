/* Chooses the shapes of blocks, and writes the loops over them. */
#include "codegen/jam.h"

#include "base/status.h"
#include "codegen/jam_body.h"
#include "model/type.h"

#include <stdlib.h>

enum {
    BLOCK_VECTORS = 4, /* in a row: enough to hide an addition's latency */
    LEAST_LANES = 32,  /* gcc unrolls a loop of 16 trips before it tries to vectorise it */
    MOST_BUFFER_BYTES = 1 << 24
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a declarator */
#define EACH_PARAM(each, body)                          \
    for (const yk_param *each = (body)->kernel->params; \
         each < (body)->kernel->params + (body)->kernel->param_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static int position_of(const yk_jam_body *body, const yk_param *param)
{
    return (int)(param - body->kernel->params);
}

/* ---- Panels ---- */

/* A panel pays if it is used for many rows, or if it spares a gather. */
static void find_panels(yk_jam_body *body, const yk_node *node, bool is_in_loop)
{
    const int axis = is_in_loop ? yk_jam_panel_axis(body, node) : -1;
    if (axis == 0 || (axis == 1 && body->kernel->rank > 1))
        body->panels[node->symbol->position] |= 1U << axis;
    if (node->kind == YK_NODE_LOOP)
        is_in_loop = yk_jam_has_loop(body, node);
    YK_EACH_CHILD(child, node)
    find_panels(body, child, is_in_loop);
}

static bool has_panels(const yk_jam_body *body)
{
    EACH_PARAM(param, body)
    if (body->panels[position_of(body, param)])
        return true;
    return false;
}

static bool is_packed(const yk_jam_body *body, const yk_param *param, int axis)
{
    return body->shape.packs && body->panels[position_of(body, param)] >> axis & 1;
}

/* A transposing copy goes in strips, so that its part of the panel stays in the cache. */
static void write_packing(const yk_jam_body *body, const yk_param *param, int axis)
{
    static const char lanes[] = "for (int64_t yk_l = 0; yk_l < yk_width; yk_l++)\n";
    static const char strip[] =
        "for (int64_t yk_e = yk_strip; yk_e < yk_strip_end; yk_e++)\n";
    static const char index[] = "yk_inner.begin + (yk_column + yk_l) * yk_inner.step";
    const char *name = param->name;
    fprintf(body->out,
            "for (int64_t yk_strip = 0, yk_count = %s_yk_count%d, yk_first = %s_yk_first%d; "
            "yk_strip < yk_count; yk_strip += 64) {\n"
            "const int64_t yk_strip_end = yk_count - yk_strip < 64 ? yk_count : yk_strip + 64;\n",
            name, axis, name, axis);
    fprintf(body->out,
            "%s%s%s_yk_panel%d[yk_e][yk_l] = %s_yk_base[yk_at2(0, %s_yk_layout, %s, %s)]; }\n",
            axis ? strip : lanes, axis ? lanes : strip, name, axis, name, name,
            axis ? "yk_first + yk_e" : index, axis ? index : "yk_first + yk_e");
}

/* ---- Before and after the loops ---- */

static void write_bounds_check(FILE *out, const char *walk, int position, unsigned axes)
{
    for (int axis = 0; axis < YK_MAX_AXES; axis++)
        if (axes >> axis & 1)
            fprintf(out,
                    "if (%s.begin < yk_views[%d].box.axis[%d].begin || %s.begin + (%s.count - 1) * "
                    "%s.step >= yk_views[%d].box.axis[%d].end) YK_DECLINE;\n",
                    walk, position, axis, walk, walk, walk, position, axis);
}

/* Each part of the buffer is a whole number of cache lines. */
static void write_part_size(const yk_jam_body *body, const yk_param *param, const char *suffix,
                            int axis, int rows)
{
    const int position = position_of(body, param);
    fprintf(body->out,
            "const int64_t %s_yk_first%s = yk_views[%d].box.axis[%d].begin, %s_yk_count%s = "
            "yk_views[%d].box.axis[%d].end - %s_yk_first%s, %s_yk_place%s = yk_bytes;\n",
            param->name, suffix, position, axis, param->name, suffix, position, axis, param->name,
            suffix, param->name, suffix);
    fprintf(body->out,
            "if ((uint64_t)%s_yk_count%s > %d) YK_DECLINE;\n"
            "yk_bytes += (%s_yk_count%s * %d + 63) / 64 * 64;\n",
            param->name, suffix, MOST_BUFFER_BYTES, param->name, suffix,
            rows * body->shape.lanes * (int)yk_type_size(param->type));
}

static void write_part(const yk_jam_body *body, const yk_param *param, const char *name,
                       const char *suffix, const char *extents)
{
    const char *type = yk_type_name(param->type);
    fprintf(body->out,
            "%s (*const __restrict %s_yk_%s%s)%s = (%s (*)%s)__builtin_assume_aligned("
            "yk_buffer + (-(uint64_t)yk_buffer & 63) + %s_yk_place%s, 64);\n",
            type, param->name, name, suffix, extents, type, extents, param->name, suffix);
}

/* Scratch and panels share one allocation. */
static void write_buffer(const yk_jam_body *body)
{
    static const char *const digits[] = {"0", "1"};
    char lanes[16], block[32];
    snprintf(lanes, sizeof lanes, "[%d]", body->shape.lanes);
    snprintf(block, sizeof block, "[%d]%s", body->shape.rows, lanes);
    fputs("int64_t yk_bytes = 0;\n", body->out);
    EACH_PARAM(param, body)
    {
        if (param->kind == YK_PARAM_SCRATCH)
            write_part_size(body, param, "", 0, body->shape.rows);
        for (int axis = 0; axis < 2; axis++)
            if (is_packed(body, param, axis))
                write_part_size(body, param, digits[axis], 1 - axis, 1);
    }
    fprintf(body->out,
            "if (yk_bytes > %d) YK_DECLINE;\n"
            "char *const yk_buffer = yk_bytes ? (char *)__builtin_malloc(yk_bytes + 64) : 0;\n"
            "if (yk_bytes && !yk_buffer) YK_DECLINE;\n",
            MOST_BUFFER_BYTES);
    EACH_PARAM(param, body)
    {
        if (param->kind == YK_PARAM_SCRATCH)
            write_part(body, param, "lanes", "", block);
        for (int axis = 0; axis < 2; axis++)
            if (is_packed(body, param, axis))
                write_part(body, param, "panel", digits[axis], lanes);
    }
}

/* Writes `pattern` for each scalar reduction, with its name for @, its type for $, and the block's
 * rows and lanes for ^ and ~. */
static void write_reductions(const yk_jam_body *body, const char *pattern)
{
    EACH_PARAM(param, body)
    for (const char *at = pattern; *at && param->kind == YK_PARAM_REDUCTION; at++) {
        if (*at == '@' || *at == '$')
            fputs(*at == '@' ? param->name : yk_type_name(param->type), body->out);
        else if (*at == '^' || *at == '~')
            fprintf(body->out, "%d", *at == '^' ? body->shape.rows : body->shape.lanes);
        else
            fputc(*at, body->out);
    }
}

/* ---- The loops ---- */

/* A reduction's lanes are emptied into wider totals after each block. */
static void write_block(yk_jam_body *body, const char *rows, const char *lanes)
{
    body->rows = rows;
    body->lanes = lanes;
    fputs("{\n", body->out);
    if (body->shape.rows == 1 && yk_jam_index(body, 1)) {
        fputs("const int64_t ", body->out);
        yk_jam_write_name(body, yk_jam_index(body, 1),
                          " = yk_middle.begin + yk_row * yk_middle.step;\n");
    }
    write_reductions(body, "$ @_yk_lanes[^][~];\n");
    yk_jam_open_lanes(body);
    write_reductions(body, "@_yk_lanes[yk_r][yk_l] = @_yk_identity;\n");
    fputs("}\n", body->out);
    yk_jam_write_body(body);
    yk_jam_open_lanes(body);
    write_reductions(body,
                     "@_yk_totals[yk_l] = @_yk_add(@_yk_totals[yk_l], @_yk_lanes[yk_r][yk_l]);\n");
    fputs("}\n}\n", body->out);
}

/* The last block's width is a constant too, if the rows' length is. */
static void write_whole_or_last(yk_jam_body *body, const char *rows)
{
    fputs("if (yk_width == yk_lanes) ", body->out);
    write_block(body, rows, "yk_lanes");
    fputs("else if (yk_last_lanes) ", body->out);
    write_block(body, rows, "yk_last_lanes");
}

/* Columns of blocks come first if the rows share what they read, which then stays in the cache. */
static void write_loops(yk_jam_body *body)
{
    static const char columns[] =
        "for (int64_t yk_column = 0; yk_column < yk_inner.count; yk_column += yk_lanes) {\n"
        "const int64_t yk_width = yk_inner.count - yk_column < yk_lanes ? yk_last_lanes : "
        "yk_lanes;\n";
    static const char rows[] =
        "for (int64_t yk_row = 0, yk_height; yk_row < yk_middle.count; yk_row += yk_height) {\n"
        "yk_height = yk_middle.count - yk_row < yk_rows ? 1 : yk_rows;\n";
    fputs("for (int64_t yk_plane = 0; yk_plane < yk_outer.count; yk_plane++) {\n", body->out);
    if (yk_jam_index(body, 2)) {
        fputs("const int64_t ", body->out);
        yk_jam_write_name(body, yk_jam_index(body, 2),
                          " = yk_outer.begin + yk_plane * yk_outer.step;\n");
    }
    fputs(has_panels(body) ? columns : rows, body->out);
    EACH_PARAM(param, body)
    for (int axis = 0; axis < 2; axis++)
        if (is_packed(body, param, axis))
            write_packing(body, param, axis);
    fputs(has_panels(body) ? rows : columns, body->out);
    if (body->shape.rows > 1) {
        fputs("if (yk_height == yk_rows) {\n", body->out);
        write_whole_or_last(body, "yk_rows");
        fputs("continue; }\n", body->out);
    }
    write_whole_or_last(body, "1");
    fputs("} } }\n", body->out);
}

static void write_launch(const yk_jam_body *body, const char *loops)
{
    fprintf(body->out,
            "{\nenum { yk_rows = %d, yk_lanes = %d };\n"
            "const int64_t yk_last_lanes = yk_inner.count %% yk_lanes;\n",
            body->shape.rows, body->shape.lanes);
    EACH_PARAM(param, body)
    {
        const int position = position_of(body, param);
        write_bounds_check(body->out, "yk_inner", position,
                           body->read_by_lanes[position] |
                               (body->shape.packs ? body->panels[position] : 0U));
        write_bounds_check(body->out, "yk_middle", position, body->read_by_rows[position]);
    }
    write_buffer(body);
    write_reductions(body, "__typeof__(@_yk_total) @_yk_totals[~];\n"
                           "for (int yk_l = 0; yk_l < ~; yk_l++) @_yk_totals[yk_l] = "
                           "($)@_yk_identity;\n");
    fputs(loops, body->out);
    write_reductions(body, "for (int yk_l = 0; yk_l < ~; yk_l++) @_yk_total = "
                           "@_yk_add(@_yk_total, @_yk_totals[yk_l]);\n");
    fputs("__builtin_free(yk_buffer);\n}\n", body->out);
}

/* The loops are written first, since that finds what a launch must check. Free the body and the
 * text even after a failure. */
static yk_status jam(const yk_kernel_info *kernel, yk_jam_shape shape, yk_jam_body *body,
                     char **loops)
{
    size_t length = 0;
    YK_TRY(yk_jam_analyse(kernel, shape, body));
    if (body->declined)
        return YK_OK;
    find_panels(body, body->syntax->body, false);
    body->out = open_memstream(loops, &length);
    if (!body->out)
        return YK_OUT_OF_MEMORY();
    write_loops(body);
    const bool failed = ferror(body->out);
    return fclose(body->out) != 0 || failed || !*loops ? YK_OUT_OF_MEMORY() : YK_OK;
}

yk_status yk_jam_write(FILE *out, const yk_kernel_info *kernel, yk_jam_shape shape)
{
    yk_jam_body body;
    char *loops = NULL;
    const yk_status status = jam(kernel, shape, &body, &loops);
    body.out = out;
    if (status == YK_OK && body.declined)
        fputs("YK_DECLINE;\n", out);
    else if (status == YK_OK)
        write_launch(&body, loops);
    free(loops);
    yk_jam_free(&body);
    return status;
}

/* ---- Shapes ---- */

/* Whether neighbouring rows use one cache line, and neighbouring lanes do not. */
static bool transposes(const yk_jam_body *body, const yk_node *node)
{
    YK_EACH_CHILD(child, node)
    if (transposes(body, child) ||
        (node->kind == YK_NODE_ELEMENT && child->next && !child->next->next &&
         yk_node_uses(child, yk_jam_index(body, 0), YK_READS) &&
         yk_node_uses(child->next, yk_jam_index(body, 1), YK_READS)))
        return true;
    return false;
}

static bool is_worth_timing(const yk_kernel_info *kernel, yk_jam_shape shape)
{
    yk_jam_body body;
    char *loops = NULL;
    const bool is_worth =
        jam(kernel, shape, &body, &loops) == YK_OK && !body.declined &&
        (!shape.packs || has_panels(&body)) &&
        (yk_jam_has_loop(&body, body.syntax->body) ||
         (shape.rows > 1 && transposes(&body, body.syntax->body)));
    free(loops);
    yk_jam_free(&body);
    return is_worth;
}

static int count_lanes(const yk_kernel *kernel, int vector_bytes)
{
    int bytes = sizeof(double);
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_is_array(&kernel->params[index]) && kernel->params[index].type == YK_F32)
            bytes = sizeof(float);
    const int lanes = BLOCK_VECTORS * vector_bytes / bytes;
    return lanes > LEAST_LANES ? lanes : LEAST_LANES;
}

int yk_jam_shapes(const yk_kernel_info *kernel, int vector_bytes,
                  yk_jam_shape shapes[YK_MOST_JAM_SHAPES])
{
    const int lanes = count_lanes(&kernel->source, vector_bytes);
    const int rows = kernel->source.rank == 1 ? 1 : vector_bytes >= 64 ? 4 : 2;
    const yk_jam_shape candidates[] = {{rows, lanes, true}, {rows, lanes, false}, {1, lanes, false}};
    int count = 0;
    for (int index = 0; kernel->analysis && index < (rows > 1 ? 3 : 2); index++)
        if (is_worth_timing(kernel, candidates[index]))
            shapes[count++] = candidates[index];
    return count;
}
