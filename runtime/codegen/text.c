#include "codegen/text.h"

#include "codegen/declarations.h"
#include "model/kernel.h"

#include <stdlib.h>
#include <string.h>

static const char common_keywords[] =
    "auto break case char const continue default do double else enum extern float for goto if "
    "inline int long register return short signed sizeof static struct switch typedef union "
    "unsigned void volatile while bool true false _Alignas _Alignof _Atomic _Bool _Complex "
    "_Generic _Noreturn _Pragma _Static_assert _Thread_local __alignof __alignof__ __asm __asm__ "
    "__attribute __attribute__ __auto_type __const __extension__ __func__ __imag__ __inline "
    "__inline__ __int128 __null __real__ __restrict __restrict__ __signed__ __typeof __typeof__ "
    "__volatile__";

bool yk_is_cpp_keyword(const yk_token *token)
{
    return yk_is(token,
                 "alignas alignof and and_eq asm bitand bitor catch char16_t char32_t class compl "
                 "const_cast consteval constexpr decltype delete dynamic_cast explicit friend "
                 "mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
                 "protected public reinterpret_cast static_assert static_cast template this "
                 "thread_local throw try typeid typename using virtual xor xor_eq");
}

/* `typeof` is a keyword in GNU's dialects, and a name in the standard ones. */
static bool is_keyword(const yk_text *text, const yk_token *name)
{
    return yk_is(name, common_keywords) ||
           (yk_starts(name, "typeof (") && !yk_is(name + 1 + name[1].to_partner + 1, "{ ;")) ||
           (text->is_cpp ? yk_is_cpp_keyword(name) : yk_is(name, "restrict"));
}

static yk_status add_section(yk_text *text, const char *source, yk_section section)
{
    section.first = text->tokens.count + 1;
    YK_TRY(yk_tokenize(source, &text->tokens));
    return YK_PUSH(text->sections, section);
}

static yk_status add_part(yk_text *text, const yk_part *part)
{
    YK_EACH(const yk_section, earlier, text->sections)
        if (earlier->part->kind == part->kind && earlier->part->text == part->text)
            return YK_OK;
    return add_section(text, part->text, (yk_section){.part = part});
}

static yk_status add_sections(yk_text *text)
{
    const yk_kernel *kernel = text->kernel;
    const yk_part *body = NULL;
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        if (part->kind == YK_PART_SHARED)
            YK_TRY(add_part(text, part));
        else if (part->kind == YK_PART_BODY)
            body = part;
    if (body)
        YK_TRY(add_part(text, body));
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        if (body && yk_type_is_struct(param->type))
            YK_TRY(add_section(text, yk_kernel_type_text(kernel, index),
                               (yk_section){.param = param, .is_type = true}));
        if (yk_param_reduces(param))
            YK_TRY(add_section(text, yk_reduction_text(param), (yk_section){.param = param}));
    }
    return YK_OK;
}

yk_status yk_text_read(const yk_kernel *kernel, yk_text *text)
{
    *text = (yk_text){.kernel = kernel, .is_cpp = kernel->overloaded_math};
    YK_TRY(add_sections(text));
    YK_EACH(yk_token, token, text->tokens)
        if (token->kind == YK_TOKEN_NAME && is_keyword(text, token))
            token->kind = YK_TOKEN_KEYWORD;
    return yk_declarations_read(text);
}

void yk_text_free(yk_text *text)
{
    while (text->symbols) {
        yk_text_symbol *previous = text->symbols->previous;
        free(text->symbols);
        text->symbols = previous;
    }
    free(text->tokens.items);
    free(text->sections.items);
}

const yk_section *yk_section_of(const yk_text *text, const yk_token *token)
{
    const yk_section *section = &text->sections.items[text->sections.count - 1];
    while (section > text->sections.items && token < yk_first_token(text, section))
        section--;
    return section;
}

static bool is_in_body(const yk_text *text, const yk_token *token)
{
    const yk_part *part = yk_section_of(text, token)->part;
    return part && part->kind == YK_PART_BODY;
}

const yk_param *yk_param_named(const yk_text *text, const yk_token *name)
{
    const yk_kernel *kernel = text->kernel;
    for (const yk_param *param = kernel->params; param < kernel->params + kernel->param_count;
         param++) {
        const size_t length = strlen(param->name);
        const bool has_plain_name =
            !yk_param_is_array(param) && param->kind != YK_PARAM_ARRAY_REDUCTION;
        if (strncmp(name->start, param->name, length) == 0 &&
            ((name->length == length && has_plain_name) ||
             strncmp(name->start + length, "_yk_", 4) == 0))
            return is_in_body(text, name) ? param : NULL;
    }
    return NULL;
}

const yk_param *yk_param_subscripted(const yk_text *text, const yk_token *name)
{
    const bool is_free = name->kind == YK_TOKEN_NAME && !name->symbol && !yk_is(name - 1, ". ->");
    return is_free && !memmem(name->start, name->length, "_yk_layout", strlen("_yk_layout"))
               ? yk_param_named(text, name)
               : NULL;
}

static bool may_be_operand_of_address(const yk_token *name)
{
    while (yk_is(--name, "("))
        continue;
    return yk_is(name, "&");
}

/* C++ can take an address through a reference, or of a longer expression. */
bool yk_scratch_is_interleaved(const yk_text *text, const yk_param *param)
{
    if (param->kind != YK_PARAM_SCRATCH)
        return false;
    for (const yk_text_symbol *symbol = text->symbols; symbol; symbol = symbol->previous)
        if (symbol->is_reference)
            return false;
    YK_EACH(const yk_token, name, text->tokens) {
        if (text->is_cpp && (yk_is(name, "auto template decltype bitand") ||
                             (yk_is(name, "&") && yk_is(name + 1, "( ++ --"))))
            return false;
        if (yk_param_subscripted(text, name) == param &&
            (!yk_is(name + 1, "[") || may_be_operand_of_address(name)))
            return false;
    }
    return true;
}

const yk_text_symbol *yk_file_scope_symbol(const yk_text *text, const yk_token *name)
{
    const yk_text_symbol *first = NULL;
    for (const yk_text_symbol *symbol = text->symbols; symbol; symbol = symbol->previous)
        if (symbol->name && !symbol->scope_end && symbol->kind != YK_DECLARES_MEMBER &&
            yk_same_spelling(symbol->name, name))
            first = symbol;
    return first;
}

bool yk_is_unused_function(const yk_text *text, const yk_text_symbol *symbol)
{
    if (!symbol || !yk_is_definition(symbol))
        return false;
    YK_EACH(const yk_token, token, text->tokens)
        if (token != symbol->name && yk_same_spelling(token, symbol->name))
            return false;
    return true;
}
