#include "codegen/device_writer.h"

#include "codegen/translate.h"
#include "model/float_sum.h"
#include "model/type.h"

#include <inttypes.h>

static void write_layout(const yk_device_writer *to, int index)
{
    const int words = yk_layout_words(to->info, index), first = to->first_word[index + 1] - words;
    const yk_array_strides *known =
        yk_param_is_array(&to->info->source.params[index]) ? to->recipe->strides : NULL;
    for (int word = 0; word < YK_MAX_AXES; word++)
        if (word >= words)
            fputs("0, ", to->out);
        else if (word > 0 && known)
            fprintf(to->out, "%" PRId64 ", ", known->of[index][word - 1]);
        else
            fprintf(to->out, "(yk_index)yk_in.words[%d], ", first + word);
}

static void write_type(const yk_device_writer *to, int index)
{
    const yk_type type = to->info->source.params[index].type;
    if (yk_type_is_struct(type))
        yk_write_pattern(to, index, "$n_yk_type");
    else if (yk_type_is_complex(type))
        fputs(type == YK_C32 ? "yk_c32" : "yk_c64", to->out);
    else
        fputs(yk_type_name(type), to->out);
}

static void write_given(const yk_device_writer *to, int index, char place)
{
    const int words = yk_type_words(to->info->source.params[index].type);
    const int first =
        place == 'E' ? to->first_word[index + 1] - words : to->first_word[index] + place - '0';
    fprintf(to->out, "const union { int64_t bits[%d]; ", words);
    yk_write_pattern(to, index, "$T value; } $n_yk_given = {{");
    for (int word = first; word < first + words; word++)
        fprintf(to->out, "yk_in.words[%d], ", word);
    fputs("}};\n", to->out);
}

static void write_variable(const yk_device_writer *to, int index, char letter)
{
    const yk_param *param = &to->info->source.params[index];
    if (letter == 'n')
        yk_translate_name(to->out, param->name);
    else if (letter == 'T')
        write_type(to, index);
    else if (letter == 'S')
        yk_write_pattern(to, index,
                         yk_type_is_compound(param->type) ? "yk_shuffle_words" : "($T)yk_shuffle");
    else if (letter == 'f')
        yk_translate_section(to->out, to->language, to->text, param);
    else if (letter == 'W')
        yk_write_pattern(to, index, yk_param_is_float_array_sum(param) ? "yk_wide" : "$T");
    else if (letter == 'r')
        fputs(param->kind == YK_PARAM_VALUE || yk_param_reduces(param) ? "" : "YK_RESTRICT",
              to->out);
    else if (letter == 'L')
        write_layout(to, index);
    else
        fprintf(to->out, "yk_in.words[%d]", to->first_word[index] + letter - '0');
}

static unsigned sets_of(const yk_device_writer *to, int index)
{
    const yk_param *param = &to->info->source.params[index];
    if (param->kind == YK_PARAM_ARRAY_REDUCTION)
        return (yk_param_is_float_sum(param) ? YK_WIDE_BINS : YK_PLAIN_BINS) |
               (yk_param_is_atomic(param) ? YK_ATOMIC_BINS : 0);
    if (yk_scratch_is_interleaved(to->text, param))
        return YK_INTERLEAVED_SCRATCH;
    const bool is_float_scalar =
        param->kind == YK_PARAM_REDUCTION && (param->type == YK_F32 || param->type == YK_C32);
    return 1U << param->kind | (is_float_scalar ? YK_FLOAT_SCALARS : 0);
}

void yk_write_pattern(const yk_device_writer *to, int param, const char *pattern)
{
    for (const char *at = pattern; *at; at++)
        if (at[0] == '$' && at[1] == 'G')
            write_given(to, param, *(at += 2));
        else if (*at == '$')
            write_variable(to, param, *++at);
        else
            fputc(*at, to->out);
}

void yk_write_each(const yk_device_writer *to, unsigned set, const char *pattern)
{
    for (int index = 0; index < to->info->source.param_count; index++)
        if (set & sets_of(to, index))
            yk_write_pattern(to, index, pattern);
}

bool yk_writer_has(const yk_device_writer *to, unsigned set)
{
    for (int index = 0; index < to->info->source.param_count; index++)
        if (set & sets_of(to, index))
            return true;
    return false;
}

const char *yk_write_table_parameter(const yk_device_writer *to, const char *name, const char *head,
                                     size_t head_bytes, int buffers)
{
    const int words = to->first_word[to->info->source.param_count];
    fprintf(to->out, "#undef YK_TABLE\n#define YK_TABLE %s_arguments\n", name);
    fprintf(to->out, "typedef struct { %s head; ", head);
    if (words > 0)
        fprintf(to->out, "int64_t words[%d]; ", words);
    const bool fits = yk_table_fits(to->language, YK_WORDS(head_bytes) + words, buffers);
    fprintf(to->out, "} YK_TABLE;\nYK_ENTRY void %s(%s", name,
            fits ? "const YK_TABLE yk_in" : "YK_GLOBAL const YK_TABLE *yk_stored");
    return fits ? ")\n{\n" : ")\n{\nconst YK_TABLE yk_in = *yk_stored;\n";
}
