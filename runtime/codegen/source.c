#include "codegen/source.h"

#include "base/status.h"
#include "codegen/complex.h"
#include "codegen/device_writer.h"
#include "codegen/diagnosis.h"
#include "codegen/library.h"
#include "codegen/translate.h"
#include "model/math_functions.h"

#include <stdlib.h>

/* The same layouts as in source.h and yoke/detail/kernel_macros.h. */
static const char declarations[] =
    "typedef struct { yk_index offset, stride0, stride1, stride2; } yk_layout;\n"
    "typedef struct { int64_t count, extent, shift; } yk_grid_axis;\n"
    "typedef struct { yk_grid_axis axis[3];\n"
    "                 int64_t begin[3], step[3], terms, shared_copies, local_copies; } "
    "yk_body_table;\n"
    "typedef struct { int64_t terms, array_terms, in_order, of_groups, clears; } yk_finish_table;\n"
    "#define YK_ASSERT_LAYOUT(T, size, alignment) _Static_assert(sizeof(T) == size && \\\n"
    "    _Alignof(T) == alignment, \"the struct has another layout on this device\")\n"
    "#define yk_index_of(i) ((yk_index)(int64_t)(i))\n"
    "#define yk_at1(site, at, i) ((at).offset + yk_index_of(i))\n"
    "#define yk_at2(site, at, i, j) ((at).offset + yk_index_of(i) * (at).stride0 + "
    "yk_index_of(j))\n"
    "#define yk_at3(site, at, i, j, k) ((at).offset + yk_index_of(i) * (at).stride0 + \\\n"
    "    yk_index_of(j) * (at).stride1 + yk_index_of(k))\n"
    "#define yk_at4(site, at, i, j, k, l) ((at).offset + yk_index_of(i) * (at).stride0 + \\\n"
    "    yk_index_of(j) * (at).stride1 + yk_index_of(k) * (at).stride2 + yk_index_of(l))\n";

_Static_assert(YK_MAX_AXES == 4 && YK_MAX_LOOP_AXES == 3, "the device's tables must match");

static const char copier[] =
    "typedef struct { yk_grid_axis axis[4];\n"
    "                 int64_t from_pitch[4], to_pitch[4], from, to, element_size, unit,\n"
    "                         low[4], period[4], ghosts[4], all_ghosts; } table;\n"
    "#define EACH(n, a) _Pragma(\"unroll 1\") \\\n"
    "    for (int64_t n = yk_group_id(a) * box.axis[a].extent + \\\n"
    "             ((yk_local_id() >> box.axis[a].shift) & (box.axis[a].extent - 1)); \\\n"
    "         n < box.axis[a].count; n += yk_group_count(a) * box.axis[a].extent)\n"
    "#define AT(pitch) (x * pitch[0] + y * pitch[1] + z * pitch[2] + w * pitch[3])\n"
    "#define AS(T, source, target) \\\n"
    "    *(YK_GLOBAL T *)(to + box.to + target + part) = \\\n"
    "        *(YK_GLOBAL const T *)(from + box.from + source + part)\n"
    "#define COPY(source, target) \\\n"
    "    _Pragma(\"unroll 1\") for (int part = 0; part < box.element_size; part += box.unit) \\\n"
    "    if (box.unit == 8) AS(int64_t, source, target); \\\n"
    "    else if (box.unit == 4) AS(int32_t, source, target); \\\n"
    "    else if (box.unit == 2) AS(int16_t, source, target); \\\n"
    "    else AS(int8_t, source, target)\n"
    "YK_ENTRY void " YK_ENTRY_NAME "(const table box, YK_GLOBAL const char *from,\n"
    "                                YK_GLOBAL char *to)\n"
    "{\n"
    "    if (box.all_ghosts == 0) {\n"
    "        EACH(z, 2) EACH(y, 1) EACH(x, 0)\n"
    "        for (int64_t w = 0; w < box.axis[3].count; w++)\n"
    "            COPY(AT(box.from_pitch), AT(box.to_pitch));\n"
    "        return;\n"
    "    }\n"
    "    for (int64_t ghost = (int64_t)yk_group_id(0) * YK_GROUP + yk_local_id();\n"
    "         ghost < box.all_ghosts; ghost += (int64_t)yk_group_count(0) * YK_GROUP) {\n"
    "        int64_t rest = ghost, source = 0, target = 0;\n"
    "        int face = 0;\n"
    "        _Pragma(\"unroll\") for (int a = 0; a < 3; a++)\n"
    "            if (face == a && rest >= box.ghosts[a]) rest -= box.ghosts[a], face++;\n"
    "        _Pragma(\"unroll\") for (int a = 0; a < 4; a++) {\n"
    "            const int64_t low = box.low[a], period = box.period[a], all = box.axis[a].count,\n"
    "                          count = a < face ? all : a == face ? all - period : period;\n"
    "            int64_t at = rest % count;\n"
    "            rest /= count;\n"
    "            at += a > face ? low : a == face && at >= low ? period : 0;\n"
    "            target += at * box.to_pitch[a];\n"
    "            at += at < low ? period : at >= low + period ? -period : 0;\n"
    "            source += at * box.to_pitch[a];\n"
    "        }\n"
    "        COPY(source, target);\n"
    "    }\n"
    "}\n";

/* A list whose upload has failed may hold anything. */
static const char row_copier[] =
    "typedef struct { int64_t count, unit, per_row, width, height, rows, scatters,\n"
    "                         start, row_pitch, plane_pitch, pitch, list; } table;\n"
    "#define AS(T) if (t.scatters) *(YK_GLOBAL T *)(array + at) = ((YK_GLOBAL T *)packed)[n]; \\\n"
    "    else ((YK_GLOBAL T *)packed)[n] = *(YK_GLOBAL T *)(array + at)\n"
    "YK_ENTRY void " YK_ENTRY_NAME "(const table t, YK_GLOBAL char *array,\n"
    "                                YK_GLOBAL char *packed)\n"
    "{\n"
    "    const int64_t share = (t.count + yk_group_count(0) - 1) / yk_group_count(0),\n"
    "                  first = yk_group_id(0) * share;\n"
    "    for (int64_t n = first + yk_local_id(); n < first + share && n < t.count;\n"
    "         n += YK_GROUP) {\n"
    "        int64_t listed = n, at = t.start;\n"
    "        if (t.per_row > 1) {\n"
    "            listed = n / t.per_row;\n"
    "            const int64_t rest = n - listed * t.per_row,\n"
    "                          line = rest < t.width ? 0 : rest / t.width,\n"
    "                          plane = line < t.height ? 0 : line / t.height;\n"
    "            at += (rest - line * t.width) * t.unit + (line - plane * t.height) * t.pitch +\n"
    "                  plane * t.plane_pitch;\n"
    "        }\n"
    "        const int64_t row = ((YK_GLOBAL const uint32_t *)(packed + t.list))[listed];\n"
    "        if (row >= t.rows) continue;\n"
    "        at += row * t.row_pitch;\n"
    "        if (t.unit == 8) { AS(int64_t); }\n"
    "        else if (t.unit == 4) { AS(int32_t); }\n"
    "        else if (t.unit == 2) { AS(int16_t); }\n"
    "        else { AS(int8_t); }\n"
    "    }\n"
    "}\n";

static yk_status start_program(const yk_language *language, const yk_device_recipe *recipe,
                               char **program, size_t *length, FILE **out)
{
    *out = open_memstream(program, length);
    if (!*out)
        return YK_OUT_OF_MEMORY();
    fprintf(*out,
            "#define YK_GROUP %d\n#define YK_ATOMICS %d\n#define YK_RESTRICT %s\n%s"
            "typedef %s yk_index;\n%s",
            recipe->largest_group, recipe->has_atomics,
            recipe->variant & YK_ALIASED ? "" : "__restrict", language->basics,
            recipe->is_narrow ? "int32_t" : "int64_t", declarations);
    return YK_OK;
}

static yk_status end_program(FILE *out, yk_status so_far, char **program)
{
    const bool failed = so_far != YK_OK || ferror(out);
    if (fclose(out) == 0 && !failed && *program)
        return YK_OK;
    free(*program);
    return YK_OUT_OF_MEMORY();
}

static yk_status write_kernels(yk_device_writer *to, yk_text *text)
{
    if (to->info->uses_complex || yk_kernel_mentions(text->kernel, YK_COMPLEX_FUNCTIONS))
        yk_complex_write(to->out, to->language);
    yk_library_write(to->out, to->language, text);
    if (to->info->allows_fma && to->language->allow_fma)
        fputs(to->language->allow_fma, to->out);
    YK_TRY(yk_translate_shared(to->out, to->language, text));
    yk_translate_types(to->out, to->language, text);
    yk_write_combiners(to);
    yk_write_body_kernel(to);
    if (yk_kernel_reduces(text->kernel))
        yk_write_finishing_kernel(to);
    return YK_OK;
}

static yk_status check_tables(const yk_device_writer *to)
{
    const yk_language *language = to->language;
    for (int finishing = 0; finishing <= 1 && !language->stores_tables; finishing++) {
        const yk_argument_counts size = yk_argument_counts_of(to->info, finishing);
        if (!yk_table_fits(language, size.words, size.buffers))
            return YK_FAIL(
                YK_ERROR_BUILD,
                "its arguments would take more than the %zu bytes that %s allows; pass a "
                "large struct in an array, or split the kernel",
                language->most_argument_bytes, language->name);
    }
    return YK_OK;
}

static yk_status generate(yk_device_writer *to, yk_text *text, char **program)
{
    size_t length = 0;
    YK_TRY(yk_text_read(&to->info->source, text));
    YK_TRY(check_tables(to));
    YK_TRY(yk_text_check(to->language, text));
    YK_TRY(start_program(to->language, to->recipe, program, &length, &to->out));
    return end_program(to->out, write_kernels(to, text), program);
}

yk_status yk_source_generate(const yk_language *language, const yk_kernel_info *kernel,
                             const yk_device_recipe *recipe, char **program)
{
    yk_text text;
    yk_device_writer to = {.language = language, .info = kernel, .recipe = recipe, .text = &text};
    const yk_status status = generate(&to, &text, program);
    yk_text_free(&text);
    return status;
}

static yk_status write_built_in(const yk_language *language, int group_size, const char *text,
                                char **program)
{
    size_t length = 0;
    FILE *out = NULL;
    YK_TRY(start_program(language, &(yk_device_recipe){.largest_group = group_size}, program,
                         &length, &out));
    fputs(text, out);
    return end_program(out, YK_OK, program);
}

yk_status yk_source_of_copier(const yk_language *language, int group_size, char **program)
{
    return write_built_in(language, group_size, copier, program);
}

yk_status yk_source_of_row_copier(const yk_language *language, int group_size, char **program)
{
    return write_built_in(language, group_size, row_copier, program);
}
