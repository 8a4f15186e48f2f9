/* Chooses the shapes of blocks, and writes the loops over them. */
#include "codegen/jam.h"

#include "analysis/analysis.h"
#include "base/status.h"
#include "codegen/c_source.h"
#include "codegen/jam_body.h"
#include "model/type.h"

#include <stdlib.h>

enum {
    BLOCK_VECTORS = 4, /* in a row: enough to hide an addition's latency */
    LEAST_LANES = 32,  /* gcc unrolls a loop of 16 trips before it tries to vectorise it */
    GROUP_ROWS = 512,  /* that take each column of blocks in turn */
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

/* With the parameter's name for @, its number for #, its type for $, and a block's rows and lanes
 * for ^ and ~. */
static void write_pattern(const yk_jam_body *body, const yk_param *param, const char *pattern)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '@' || *at == '$')
            fputs(*at == '@' ? param->name : yk_type_name(param->type), body->out);
        else if (*at == '#')
            fprintf(body->out, "%d", position_of(body, param));
        else if (*at == '^' || *at == '~')
            fprintf(body->out, "%d", *at == '^' ? body->shape.rows : body->shape.lanes);
        else
            fputc(*at, body->out);
    }
}

static void write_reductions(const yk_jam_body *body, const char *pattern)
{
    EACH_PARAM(param, body)
    if (param->kind == YK_PARAM_REDUCTION)
        write_pattern(body, param, pattern);
}

/* ---- Panels ---- */

/* A panel pays if it is used for many rows, or if it spares a gather. */
static void find_panels(yk_jam_body *body, const yk_node *node, bool is_in_loop)
{
    if (is_in_loop && yk_jam_panel_for(body, node) != YK_NO_PANEL)
        body->panels[node->symbol->position] |= 1U << yk_jam_panel_for(body, node);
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

static bool is_packed(const yk_jam_body *body, const yk_param *param, yk_jam_panel panel)
{
    return body->shape.packs && body->panels[position_of(body, param)] >> panel & 1;
}

/* The copy goes a few lines at a time, so that both of its sides stay in the cache. */
static void write_packing(const yk_jam_body *body, const yk_param *param, yk_jam_panel panel)
{
    static const char *const copies[] = {
        [YK_LANES_FIRST] =
            "for (int64_t yk_l = 0; yk_l < yk_width; yk_l++) "
            "for (int64_t yk_e = yk_from; yk_e < yk_to; yk_e++) "
            "@_yk_panel0[yk_e][yk_l] = @_yk_base[yk_at2(0, @_yk_layout, "
            "yk_inner.begin + (yk_column + yk_l) * yk_inner.step, yk_first + yk_e)];",
        [YK_LANES_LAST] = "for (int64_t yk_e = yk_from; yk_e < yk_to; yk_e++) "
                          "for (int64_t yk_l = 0; yk_l < yk_width; yk_l++) "
                          "@_yk_panel1[yk_e][yk_l] = @_yk_base[yk_at2(0, @_yk_layout, yk_first + "
                          "yk_e, yk_inner.begin + (yk_column + yk_l) * yk_inner.step)];",
        [YK_ROWS_LAST] =
            "for (int64_t yk_row = yk_top; yk_row < yk_bottom; yk_row++) "
            "for (int64_t yk_e = yk_from; yk_e < yk_to; yk_e++) "
            "@_yk_panel2[(yk_row - yk_top) / ^ * yk_count + yk_e][(yk_row - yk_top) % ^] = "
            "@_yk_base[yk_at2(0, @_yk_layout, yk_first + yk_e, "
            "yk_middle.begin + yk_row * yk_middle.step)];"};
    if (!is_packed(body, param, panel))
        return;
    fprintf(body->out,
            "for (int64_t yk_from = 0, yk_count = %s_yk_count%d, yk_first = %s_yk_first%d; "
            "yk_from < yk_count; yk_from += 16) {\n"
            "const int64_t yk_to = yk_count - yk_from < 16 ? yk_count : yk_from + 16;\n",
            param->name, panel, param->name, panel);
    write_pattern(body, param, copies[panel]);
    fputs("}\n", body->out);
}

/* ---- Before and after the loops ---- */

static void write_bounds_check(FILE *out, const char *walk, int position, unsigned axes)
{
    for (int axis = 0; axis < YK_MAX_AXES; axis++)
        if (axes >> axis & 1)
            fprintf(out,
                    "if (%s.begin < yk_views[%d].box.axis[%d].begin || %s.begin + (%s.count - 1) * "
                    "%s.step >= yk_views[%d].box.axis[%d].end) return 1;\n",
                    walk, position, axis, walk, walk, walk, position, axis);
}

/* Scratch and panels share one allocation. They are numbered as yk_jam_panel, with scratch last. */
static const struct {
    int axis; /* of the view, which gives the count */
    const char *name, *extents, *elements;
} parts[] = {[YK_LANES_FIRST] = {1, "panel0", "[yk_lanes]", "yk_lanes"},
             [YK_LANES_LAST] = {0, "panel1", "[yk_lanes]", "yk_lanes"},
             [YK_ROWS_LAST] = {0, "panel2", "[yk_rows]", "yk_group"},
             [YK_NO_PANEL] = {0, "lanes", "[yk_rows][yk_lanes]", "yk_rows * yk_lanes"}};

static bool has_part(const yk_jam_body *body, const yk_param *param, yk_jam_panel part)
{
    return part == YK_NO_PANEL ? param->kind == YK_PARAM_SCRATCH : is_packed(body, param, part);
}

static void write_part_size(const yk_jam_body *body, const yk_param *param, yk_jam_panel part)
{
    const int position = position_of(body, param), axis = parts[part].axis;
    const char *name = param->name;
    fprintf(body->out,
            "const int64_t %s_yk_first%d = yk_views[%d].box.axis[%d].begin, %s_yk_count%d = "
            "yk_views[%d].box.axis[%d].end - %s_yk_first%d, %s_yk_place%d = yk_bytes;\n",
            name, part, position, axis, name, part, position, axis, name, part, name, part);
    fprintf(body->out, "if ((uint64_t)%s_yk_count%d > %d) return 1;\n", name, part,
            MOST_BUFFER_BYTES);
    if (part == YK_ROWS_LAST)
        fprintf(body->out,
                "while (yk_group > 4 * yk_rows && %s_yk_count%d * yk_group > %d) yk_group /= 2;\n",
                name, part, MOST_BUFFER_BYTES / 2 / (int)yk_type_size(param->type));
    fprintf(body->out, "yk_bytes += (%s_yk_count%d * %s * %d + 63) / 64 * 64;\n", name, part,
            parts[part].elements, (int)yk_type_size(param->type));
}

static void write_part(const yk_jam_body *body, const yk_param *param, yk_jam_panel part)
{
    const char *type = yk_type_name(param->type);
    fprintf(body->out,
            "%s (*const __restrict %s_yk_%s)%s = (%s (*)%s)__builtin_assume_aligned("
            "yk_buffer + (-(uint64_t)yk_buffer & 63) + %s_yk_place%d, 64);\n",
            type, param->name, parts[part].name, parts[part].extents, type, parts[part].extents,
            param->name, part);
}

static void write_buffer(const yk_jam_body *body)
{
    fprintf(body->out, "int64_t yk_bytes = 0, yk_group = %d;\n",
            GROUP_ROWS / body->shape.rows * body->shape.rows);
    EACH_PARAM(param, body)
    for (yk_jam_panel part = 0; part <= YK_NO_PANEL; part++)
        if (has_part(body, param, part))
            write_part_size(body, param, part);
    fprintf(body->out,
            "if (yk_bytes > %d) return 1;\n"
            "yk_group -= yk_group %% yk_rows;\n"
            "char *const yk_buffer = yk_bytes ? (char *)__builtin_malloc(yk_bytes + 64) : 0;\n"
            "if (yk_bytes && !yk_buffer) return 1;\n",
            MOST_BUFFER_BYTES);
    EACH_PARAM(param, body)
    for (yk_jam_panel part = 0; part <= YK_NO_PANEL; part++)
        if (has_part(body, param, part))
            write_part(body, param, part);
}

/* ---- The loops ---- */

static void write_for_lanes(yk_jam_body *body, const char *pattern)
{
    EACH_PARAM(param, body)
    if (param->kind == YK_PARAM_REDUCTION) {
        yk_jam_open_lanes(body, true);
        write_pattern(body, param, pattern);
    }
}

/* A reduction's lanes are emptied into wider totals after each block. */
static void write_block(yk_jam_body *body, const char *rows, const char *lanes, bool is_rare)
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
    write_for_lanes(body, "@_yk_lanes[yk_r][yk_l] = yk_identity#; }\n");
    yk_jam_write_body(body, is_rare);
    write_for_lanes(body,
                    "@_yk_totals[yk_l] = yk_add#(@_yk_totals[yk_l], @_yk_lanes[yk_r][yk_l]); }\n");
    fputs("}\n", body->out);
}

/* The last block's width is a constant too, if the rows' length is. */
static void write_whole_or_last(yk_jam_body *body, bool has_rows)
{
    const char *rows = has_rows ? "yk_rows" : "1";
    fputs("if (yk_width == yk_lanes) ", body->out);
    body->has_constant_lanes = true;
    write_block(body, rows, "yk_lanes", !has_rows && body->shape.rows > 1);
    fputs("else if (yk_last_lanes) ", body->out);
    body->has_constant_lanes = has_rows && body->shape.knows_last_lanes;
    write_block(body, rows, "yk_last_lanes", !body->has_constant_lanes);
}

/* Columns of blocks come first if the rows share what they read, which then stays in the cache. */
static void write_loops(yk_jam_body *body)
{
    static const char columns[] =
        "for (int64_t yk_column = 0; yk_column < yk_inner.count; yk_column += yk_lanes) {\n"
        "const int64_t yk_width = yk_inner.count - yk_column < yk_lanes ? yk_last_lanes : "
        "yk_lanes;\n";
    static const char rows[] =
        "for (int64_t yk_row = yk_top, yk_height; yk_row < yk_bottom; yk_row += yk_height) {\n"
        "yk_height = yk_bottom - yk_row < yk_rows ? 1 : yk_rows;\n"
        "const int64_t yk_strip = (yk_row - yk_top) / yk_rows, yk_in_strip = yk_height > 1 ? 0 : "
        "(yk_row - yk_top) % yk_rows;\n";
    fputs("for (int64_t yk_plane = 0; yk_plane < yk_outer.count; yk_plane++) {\n", body->out);
    if (yk_jam_index(body, 2)) {
        fputs("const int64_t ", body->out);
        yk_jam_write_name(body, yk_jam_index(body, 2),
                          " = yk_outer.begin + yk_plane * yk_outer.step;\n");
    }
    fputs("for (int64_t yk_top = 0; yk_top < yk_middle.count; yk_top += yk_group) {\n"
          "const int64_t yk_bottom = yk_middle.count - yk_top < yk_group ? yk_middle.count : "
          "yk_top + yk_group;\n",
          body->out);
    EACH_PARAM(param, body)
    write_packing(body, param, YK_ROWS_LAST);
    fputs(has_panels(body) ? columns : rows, body->out);
    EACH_PARAM(param, body)
    {
        write_packing(body, param, YK_LANES_FIRST);
        write_packing(body, param, YK_LANES_LAST);
    }
    fputs(has_panels(body) ? rows : columns, body->out);
    if (body->shape.rows > 1) {
        fputs("if (yk_height == yk_rows) {\n", body->out);
        write_whole_or_last(body, true);
        fputs("continue; }\n", body->out);
    }
    write_whole_or_last(body, false);
    fputs("} } } }\n", body->out);
}

static void write_walks(const yk_jam_body *body)
{
    static const char *const names[] = {"yk_inner", "yk_middle", "yk_outer"};
    fputs("const yk_view *const yk_views = yk_launches->start.views;\n"
          "typedef struct { int64_t begin, step, count; } yk_walk;\n",
          body->out);
    for (int from_last = 0; from_last < YK_MAX_LOOP_AXES; from_last++) {
        const int axis = body->kernel->rank - 1 - from_last;
        if (axis >= 0)
            fprintf(body->out, "const yk_walk %s = {yk_begin%d, yk_step%d, yk_count%d};\n",
                    names[from_last], axis, axis, axis);
        else
            fprintf(body->out, "const yk_walk %s = {0, 1, 1};\n", names[from_last]);
    }
}

static void write_launch(const yk_jam_body *body, const char *loops)
{
    write_walks(body);
    fprintf(body->out,
            "{\nenum { yk_rows = %d, yk_lanes = %d };\n"
            "const int64_t yk_last_lanes = yk_inner.count %% yk_lanes;\n",
            body->shape.rows, body->shape.lanes);
    EACH_PARAM(param, body)
    {
        const int position = position_of(body, param);
        write_bounds_check(body->out, "yk_inner", position,
                           body->read_by_lanes[position] | is_packed(body, param, YK_LANES_FIRST) |
                               is_packed(body, param, YK_LANES_LAST) << 1);
        write_bounds_check(body->out, "yk_middle", position,
                           body->read_by_rows[position] | is_packed(body, param, YK_ROWS_LAST)
                                                              << 1);
    }
    write_buffer(body);
    write_reductions(body, "__typeof__(yk_totals#[0] + 0) @_yk_totals[~];\n"
                           "for (int yk_l = 0; yk_l < ~; yk_l++) @_yk_totals[yk_l] = "
                           "yk_identity#;\n");
    fputs(loops, body->out);
    write_reductions(body, "for (int yk_l = 0; yk_l < ~; yk_l++) yk_totals#[0] = "
                           "yk_add#(yk_totals#[0], @_yk_totals[yk_l]);\n");
    fputs("__builtin_free(yk_buffer);\n}\n", body->out);
}

/* The loops are written first, since that finds what a launch must check. Free the body and the
 * text even after a failure. */
static yk_status transform(const yk_kernel_info *kernel, yk_jam_shape shape, yk_jam_body *body,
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

/* AVX-512 has 32 registers, and the others have 16 or need more for a row. */
static yk_jam_shape shape_of(const yk_kernel *kernel, yk_jam jam, int vector_bytes,
                             bool knows_length)
{
    int bytes = sizeof(double);
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_is_array(&kernel->params[index]) && kernel->params[index].type == YK_F32)
            bytes = sizeof(float);
    const int lanes = BLOCK_VECTORS * vector_bytes / bytes, rows = vector_bytes == 64 ? 4 : 2;
    return (yk_jam_shape){jam.has_rows ? rows : 1, lanes > LEAST_LANES ? lanes : LEAST_LANES,
                          jam.packs, knows_length};
}

static bool may_gain(const yk_kernel_info *kernel, yk_jam jam)
{
    const yk_jam_body body = {.kernel = &kernel->source, .syntax = &kernel->analysis->syntax};
    return yk_jam_has_loop(&body, body.syntax->body) ||
           (jam.has_rows && transposes(&body, body.syntax->body));
}

static bool follows_own_counter(const yk_jam_body *body, const yk_node *node, bool in_index)
{
    YK_EACH_CHILD(child, node)
    if (follows_own_counter(body, child, in_index || node->kind == YK_NODE_ELEMENT))
        return true;
    return in_index && node->kind == YK_NODE_NAME && node->symbol->kind == YK_SYMBOL_LOCAL &&
           !node->symbol->type.is_const && yk_jam_varies(body, node);
}

/* Not so a sparse matrix's row, whose lanes would each gather from a place of their own. */
static bool has_dense_loop(const yk_jam_body *body, const yk_node *node)
{
    YK_EACH_CHILD(child, node)
    if (has_dense_loop(body, child))
        return true;
    return node->kind == YK_NODE_LOOP && yk_jam_has_loop(body, node) &&
           !(body->diverges[yk_jam_number(body, node)] && follows_own_counter(body, node, false));
}

/* What the widest vectors allow, narrower ones do too. */
static bool is_possible(const yk_kernel_info *kernel, yk_jam jam)
{
    yk_jam_body body;
    char *loops = NULL;
    const bool found =
        transform(kernel, shape_of(&kernel->source, jam, 64, true), &body, &loops) == YK_OK &&
        !body.declined && (!jam.packs || has_panels(&body)) &&
        (has_dense_loop(&body, body.syntax->body) || !yk_jam_has_loop(&body, body.syntax->body));
    free(loops);
    yk_jam_free(&body);
    return found;
}

int yk_jam_find(const yk_kernel_info *kernel, yk_jam jams[YK_MOST_JAMS])
{
    const bool has_rows = kernel->source.rank > 1;
    const yk_jam candidates[YK_MOST_JAMS] = {{has_rows, true}, {has_rows, false}, {false, false}};
    int count = 0;
    for (int index = 0; index < 2 + has_rows; index++)
        if (may_gain(kernel, candidates[index]) && is_possible(kernel, candidates[index]))
            jams[count++] = candidates[index];
    return count;
}

yk_status yk_jam_write_nest(const yk_c_writer *to)
{
    const yk_kernel_info *kernel = to->loops->kernels[0];
    const yk_jam jam = to->loops->bodies[0]->jams[to->recipe->jam - 1];
    yk_jam_body body;
    char *loops = NULL;
    const yk_status status = transform(kernel,
                                       shape_of(&kernel->source, jam, to->recipe->vector_bytes,
                                                to->loops->row_length != YK_C_VARIES),
                                       &body, &loops);
    body.out = to->out;
    fputs("{\n", to->out);
    yk_c_write_names(to, 0, 0);
    if (status == YK_OK && !body.declined)
        write_launch(&body, loops);
    else
        fputs("return 1;\n", to->out);
    fputs("}\n", to->out);
    free(loops);
    yk_jam_free(&body);
    return status;
}
