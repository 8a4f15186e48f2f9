/* Runs each body's jammed loop nests and its compiled-in loop on the same inputs, and compares
 * every byte. */
#include "bodies.h"

#include "analysis/analysis.h"
#include "codegen/c_source.h"
#include "model/type.h"

#include <stdlib.h>
#include <string.h>

enum {
    ELEMENTS = SIDE * SIDE,
    MOST_PARAMS = 10,
    FIRST_ROW_LENGTH = 161
};

typedef union storage {
    double f64[ELEMENTS];
    float f32[ELEMENTS];
    int64_t i64[ELEMENTS];
    int32_t i32[ELEMENTS];
} storage;

typedef struct side {
    storage arrays[MOST_PARAMS];
    yk_view views[MOST_PARAMS];
    yk_launch launch;
} side;

static void require(bool holds, const char *kernel, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s: %s\n", kernel, what);
    exit(1);
}

static void fill(storage *array, const yk_param *param, uint32_t *state)
{
    memset(array, 0, sizeof *array);
    for (int at = 0; at < ELEMENTS; at++) {
        *state = *state * 1664525 + 1013904223;
        const int whole = param->kind == YK_PARAM_VALUE ? DEPTH : (int)(*state >> 16) % 7;
        if (param->type == YK_F64)
            array->f64[at] = *state / 4294967296.0 - 0.3;
        else if (param->type == YK_F32)
            array->f32[at] = (float)whole;
        else if (param->type == YK_I64)
            array->i64[at] = whole;
        else
            array->i32[at] = whole;
    }
    if (param->kind == YK_PARAM_REDUCTION)
        param->reduction->fill(array, 1);
}

/* Whole blocks and ragged ones in both directions, and a launch that is less than a block. */
static void prepare(side *made, const yk_kernel *kernel, int number)
{
    static const yk_span spans[][3] = {{{0, 2}, {1, 12}, {2, 2 + FIRST_ROW_LENGTH}},
                                       {{1, 3}, {3, 40}, {1, 160}},
                                       {{2, 3}, {5, 7}, {60, 65}}};
    uint32_t state = (uint32_t)number;
    made->launch = (yk_launch){.range.rank = kernel->rank, .views = made->views};
    for (int axis = 0; axis < kernel->rank; axis++) {
        made->launch.range.axis[axis] = spans[number][3 - kernel->rank + axis];
        made->launch.step[axis] = number == 1 ? kernel->rank + 1 - axis : 1;
    }
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        const bool is_matrix = yk_param_is_array(param) || param->kind == YK_PARAM_ARRAY_REDUCTION;
        fill(&made->arrays[index], param, &state);
        made->views[index] = (yk_view){.data = &made->arrays[index],
                                       .stride = {is_matrix ? SIDE : 1, 1},
                                       .box = {1 + is_matrix, {{0, SIDE}, {0, SIDE}}}};
    }
}

static void compare(const yk_kernel_info *kernel, yk_c_entry entry, int launches)
{
    static side plain, jammed;
    const yk_kernel *source = &kernel->source;
    for (int number = 0; number < launches; number++) {
        prepare(&plain, source, number);
        prepare(&jammed, source, number);
        require(kernel->cpu(&plain.launch) == YK_OK, source->name, "the body failed");
        require(entry(&jammed.launch) == 0, source->name, "the nest declined a launch");
        for (int index = 0; index < source->param_count; index++)
            require(source->params[index].kind == YK_PARAM_SCRATCH ||
                        memcmp((char *)&plain.arrays[index], (char *)&jammed.arrays[index],
                               sizeof(storage)) == 0,
                    source->name, "the results differ");
    }
}

/* A panel is copied for all the launch's lanes, so it needs them all in the box. */
static void check_narrow_boxes(const yk_kernel *kernel, yk_c_entry entry)
{
    static side narrow;
    prepare(&narrow, kernel, 0);
    for (int index = 0; index < kernel->param_count; index++)
        narrow.views[index].box.axis[0].end = narrow.views[index].box.axis[1].end = 8;
    require(entry(&narrow.launch) == 1, kernel->name, "the nest read outside a box");
}

static void check_nest(yk_c_compiler *compiler, const yk_kernel_info *kernel,
                       const yk_c_body *examined, int jam, yk_compiler_family family)
{
    static yk_c_loops loops;
    const char *name = kernel->source.name;
    const bool is_cpp = kernel->source.overloaded_math;
    int owners[MOST_PARAMS];
    for (int index = 0; index < MOST_PARAMS; index++)
        owners[index] = index;
    loops = (yk_c_loops){0};
    yk_c_loops_add(&loops, kernel, examined, owners, 0);
    if (jam == 1 && kernel->source.rank > 1)
        loops.row_length = FIRST_ROW_LENGTH;
    yk_c_options options = {0};
    options.families[family] = yk_c_compiler_has(compiler, family, is_cpp);
    yk_c_recipe recipe;
    if (!yk_c_recipe_change(&loops, &options, NULL, jam, &recipe))
        return;
    printf("%s: nest %d, %s%s\n", name, jam, yk_c_recipe_describe(&loops, &recipe).text,
           is_cpp ? ", as C++" : "");
    fflush(stdout);
    char *text = NULL;
    require(recipe.jam && yk_c_generate(&loops, &recipe, &text) == YK_OK, name, "no text");
    const yk_c_words flags = yk_c_recipe_flags(&loops, &recipe);
    const yk_c_job job = {
        .text = text, .flags = flags.text, .family = family, .is_cpp = is_cpp, .is_urgent = true};
    yk_c_library *library = yk_c_library_request(compiler, &job);
    free(text);
    require(library, name, "no memory");
    if (yk_c_library_wait(library) != YK_LIBRARY_LOADED)
        require(false, name, yk_c_library_failure(library));
    yk_c_entry entry = NULL;
    *(void **)&entry = yk_c_library_symbol(library, YK_C_ENTRY_NAME);
    compare(kernel, entry, loops.row_length == YK_C_VARIES ? 3 : 1);
    if (examined->jams[jam].packs)
        check_narrow_boxes(&kernel->source, entry);
}

/* The compilers take turns, unless each is to have every nest. */
static void check_body(yk_c_compiler *compiler, const body *each, bool as_cpp, bool tries_all)
{
    static int turn;
    yk_kernel source = *each->kernel;
    source.overloaded_math = as_cpp;
    yk_kernel_info kernel;
    yk_c_body examined;
    require(yk_kernel_describe(&source, &kernel) == YK_OK && yk_analysis_create(&kernel) == YK_OK &&
                yk_c_body_examine(&kernel, &examined) == YK_OK,
            source.name, "it was refused");
    require(each->jams < 0 || examined.jam_count == each->jams, source.name,
            "it has another number of nests");
    for (int jam = 0; jam < examined.jam_count; jam++, turn++)
        for (yk_compiler_family family = 0; family < YK_COMPILER_FAMILIES; family++)
            if (tries_all || turn % 2 == (int)family ||
                !yk_c_compiler_has(compiler, !family, as_cpp))
                check_nest(compiler, &kernel, &examined, jam, family);
    yk_analysis_destroy(kernel.analysis);
}

int main(int argc, char **argv)
{
    const bool tries_all = argc > 1 && strcmp(argv[1], "all") == 0;
    yk_c_compiler *compiler = NULL;
    require(yk_c_compiler_create(&compiler) == YK_OK, "all", "the settings are wrong");
    const bool has_compiler =
        yk_c_compiler_has(compiler, YK_GCC, false) || yk_c_compiler_has(compiler, YK_CLANG, false);
    for (const body *each = bodies; each->kernel; each++) {
        check_body(compiler, each, false, tries_all);
        if (tries_all || each->jams == 1)
            check_body(compiler, each, true, tries_all);
    }
    yk_c_compiler_destroy(compiler);
    return has_compiler ? 0 : 77;
}
