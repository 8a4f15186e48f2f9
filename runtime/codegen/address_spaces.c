#include "codegen/address_spaces.h"

#include "model/kernel.h"

/* What is known of an expression. It is a pointer if it has levels. */
typedef struct value {
    int levels;
    yk_space space;
} value;

/* ---- Expressions ---- */

static value read_operand(const yk_text *text, yk_token **at);

/* Takes the only operand, or the first pointer, up to a token of `ends` or a closing bracket. */
static value read_expression(const yk_text *text, yk_token *at, const char *ends)
{
    value result = {0};
    for (const yk_token *first = at, *end = yk_skip_to(at, ends); at < end; at++) {
        const bool is_first = at == first;
        const value operand = read_operand(text, &at);
        if (is_first && at == end)
            return operand;
        if (result.space == YK_SPACE_UNKNOWN && operand.levels > 0)
            result = operand;
        if (yk_is(at, "?"))
            result = (value){0};
    }
    return result;
}

static value value_of_call(const yk_text *text, yk_token *name)
{
    const yk_instance instance = yk_instance_called(text, name);
    if (!instance.function)
        return (value){0};
    yk_instance_select(text, instance);
    return (value){instance.function->levels, instance.function->space};
}

static value value_of_name(const yk_text *text, yk_token *name)
{
    const yk_text_symbol *symbol = name->symbol;
    if (symbol && symbol->kind == YK_DECLARES_FUNCTION)
        return symbol->levels > 0 ? value_of_call(text, name) : (value){0};
    if (symbol)
        return (value){symbol->levels, symbol->principal->space};
    const yk_param *param = yk_param_named(text, name);
    if (param && (yk_param_is_array(param) || param->kind == YK_PARAM_SCRATCH))
        return (value){1, YK_SPACE_GLOBAL};
    return (value){0, YK_SPACE_PRIVATE};
}

/* A member is found by its name alone, so it may be that of another struct. */
static bool has_unlike_namesake(const yk_text_symbol *member)
{
    for (const yk_text_symbol *other = member->previous; other; other = other->previous)
        if (other->kind == YK_DECLARES_MEMBER && yk_same_spelling(other->name, member->name) &&
            (other->is_pointer != member->is_pointer || other->is_marked != member->is_marked))
            return true;
    return false;
}

static value read_postfixes(yk_token **at, value result)
{
    for (; yk_is(*at, "[ ( . -> ++ --"); *at = yk_skip(*at)) {
        result.levels -= yk_is(*at, "[");
        if (!yk_is(*at, ". ->"))
            continue;
        const yk_text_symbol *member = (++*at)->symbol;
        result.levels = member ? member->levels : 0;
        if (member && has_unlike_namesake(member))
            result.space = YK_SPACE_UNKNOWN;
        else if (member && member->principal->is_pointer)
            result.space = member->principal->space;
    }
    return result;
}

static value read_cast(const yk_text *text, const yk_text_symbol *cast, yk_token **at)
{
    const bool is_literal = yk_is(*at, "{");
    value result = read_operand(text, at);
    result.levels = cast->levels;
    if (cast->is_marked || (is_literal && !cast->is_pointer))
        result.space = cast->space;
    return result;
}

static value read_operand(const yk_text *text, yk_token **at)
{
    yk_token *first = *at;
    if (first->kind == YK_TOKEN_END || first->to_partner < 0 || yk_is(first, ", ;"))
        return (value){0};
    *at = yk_skip(first);
    if (yk_is(first, "(") && first->symbol)
        return read_cast(text, first->symbol, at);
    if (yk_is(first, "& * ++ -- + - ! ~ sizeof")) {
        value result = read_operand(text, at);
        result.levels += yk_is(first, "&") - yk_is(first, "*");
        return yk_is(first, "+ - ! ~ sizeof") ? (value){0} : result;
    }
    value result = {0};
    if (yk_is(first, "( {"))
        result = read_expression(text, first + 1, "");
    else if (first->kind == YK_TOKEN_NAME)
        result = value_of_name(text, first);
    else if (*first->start == '"')
        result = (value){1, YK_SPACE_CONSTANT};
    return read_postfixes(at, result);
}

yk_space yk_space_of_cast(const yk_text *text, yk_token *open)
{
    return read_operand(text, &open).space;
}

/* ---- Assignments ---- */

/* Returns whether that is news. */
static bool give(yk_text_symbol *pointer, value given)
{
    if (!pointer || !pointer->is_pointer || pointer->space != YK_SPACE_UNKNOWN || given.levels <= 0)
        return false;
    pointer->space = given.space;
    return given.space != YK_SPACE_UNKNOWN;
}

/* The member after `member` in the same struct, or NULL. */
static yk_text_symbol *next_member(const yk_text_symbol *member)
{
    yk_token *end = yk_skip_to(member->end, ", ;");
    if (yk_is(end, ";"))
        return end[1].declarator;
    return end->declarator;
}

/* The first member of the struct that a symbol's type is, or NULL. */
static yk_text_symbol *first_member(const yk_text *text, const yk_text_symbol *symbol)
{
    for (yk_token *at = symbol->specifiers; at && at < symbol->specifiers_end; at++) {
        if (yk_is(at, "{"))
            return at[1].declarator;
        if (at->symbol && at->symbol->kind == YK_DECLARES_TYPE && at->symbol->specifiers)
            return first_member(text, at->symbol);
        for (yk_token *tag = text->tokens.items; at->kind == YK_TOKEN_NAME && tag < at; tag++)
            if (yk_same_spelling(tag, at) && yk_is(tag + 1, "{"))
                return tag[2].declarator;
    }
    return NULL;
}

/* For an initialiser that has a struct's members in order. */
static bool give_members(const yk_text *text, const yk_text_symbol *symbol, yk_token *brace)
{
    bool news = false;
    yk_token *at = brace;
    for (yk_text_symbol *member = symbol->levels == 0 ? first_member(text, symbol) : NULL;
         member && yk_is(at, "{ ,") && !yk_is(at + 1, ".");
         member = next_member(member), at = yk_skip_to(at + 1, ","))
        news |= give(member->principal, read_expression(text, at + 1, ","));
    return news;
}

static bool follow_assignment(const yk_text *text, yk_token *target)
{
    yk_text_symbol *symbol = target->symbol;
    yk_token *at = yk_skip(target);
    if (symbol->kind == YK_DECLARES_CAST)
        return yk_is(at, "{") && give_members(text, symbol, at);
    while (yk_is(at, "[") || (target == symbol->name && yk_is(at, ")") && at < symbol->end))
        at = yk_skip(at);
    if (yk_starts(at, "= {") && symbol->levels == 0)
        return give_members(text, symbol, at + 1);
    return yk_is(at, "=") && symbol->principal->space == YK_SPACE_UNKNOWN &&
           give(symbol->principal, read_expression(text, at + 1, ", ;"));
}

static void follow_assignments(const yk_text *text, yk_token *first, const yk_token *end,
                               yk_text_symbol *function)
{
    for (bool news = true; news;) {
        news = false;
        for (yk_token *at = first; at < end; at++)
            if (at->symbol)
                news |= follow_assignment(text, at);
            else if (yk_is(at, "return") && function && function->is_pointer)
                news |= give(function, read_expression(text, at + 1, ";"));
    }
}

/* ---- Instances ---- */

static bool is_specialised(const yk_text_symbol *parameter)
{
    return parameter && parameter->is_pointer && !parameter->is_marked;
}

yk_instance yk_instance_called(const yk_text *text, yk_token *name)
{
    yk_text_symbol *function = name->symbol ? name->symbol->principal : NULL;
    if (!function || !yk_is_definition(function))
        return (yk_instance){0};
    yk_instance instance = {function, 0};
    yk_token *formal = function->name + 1, *actual = name + 1;
    for (int shift = 0; yk_is(formal, "( ,") && yk_is(actual, "( ,") && shift < 64;
         formal = yk_skip_to(formal + 1, ","), actual = yk_skip_to(actual + 1, ",")) {
        yk_text_symbol *parameter = formal[1].declarator;
        if (!parameter || parameter->levels == 0)
            continue;
        const value given = read_expression(text, actual + 1, ",");
        if (is_specialised(parameter)) {
            instance.spaces |= (uint64_t)(given.space > YK_SPACE_PRIVATE ? given.space : 0)
                               << shift;
            shift += 2;
        } else {
            give(parameter->principal, given);
        }
    }
    return instance;
}

void yk_instance_select(const yk_text *text, yk_instance instance)
{
    yk_text_symbol *function = instance.function;
    if (function->in_progress)
        return;
    const yk_token *end = yk_skip(function->end);
    for (yk_token *at = function->specifiers; at < end; at++) {
        yk_text_symbol *symbol = at->declarator;
        if (!is_specialised(symbol))
            continue;
        symbol->space = YK_SPACE_UNKNOWN;
        if (symbol->kind == YK_DECLARES_PARAMETER) {
            symbol->space =
                instance.spaces & 3 ? (yk_space)(instance.spaces & 3) : YK_SPACE_PRIVATE;
            instance.spaces >>= 2;
        }
    }
    function->in_progress = true;
    follow_assignments(text, function->end, end, function);
    function->in_progress = false;
}

static yk_status add_callees(const yk_text *text, yk_token *first, const yk_token *end,
                             yk_instances *instances);

static yk_status add_instance(const yk_text *text, yk_instance instance, yk_instances *instances)
{
    yk_text_symbol *function = instance.function;
    if (!function || function->in_progress)
        return YK_OK;
    YK_EACH(const yk_instance, known, *instances)
        if (known->function == function && known->spaces == instance.spaces)
            return YK_OK;
    yk_instance_select(text, instance);
    function->in_progress = true;
    YK_TRY(add_callees(text, function->end, yk_skip(function->end), instances));
    function->in_progress = false;
    return YK_PUSH(*instances, instance);
}

static yk_status add_callees(const yk_text *text, yk_token *first, const yk_token *end,
                             yk_instances *instances)
{
    for (yk_token *at = first; at < end; at++)
        YK_TRY(add_instance(text, yk_instance_called(text, at), instances));
    return YK_OK;
}

/* Members and typedefs have one space for the whole program. */
static int count_settled(const yk_text *text)
{
    int count = 0;
    for (const yk_text_symbol *symbol = text->symbols; symbol; symbol = symbol->previous)
        count += !symbol->scope_end && symbol->kind != YK_DECLARES_FUNCTION &&
                 symbol->space != YK_SPACE_UNKNOWN;
    return count;
}

yk_status yk_instances_find(yk_text *text, yk_instances *instances)
{
    const yk_section *body = text->sections.items;
    while (yk_section_is_shared(body))
        body++;
    yk_token *first = yk_first_token(text, body);
    const yk_token *end = text->tokens.items + text->tokens.count;
    for (int settled = -1; settled < count_settled(text);) {
        settled = count_settled(text);
        instances->count = 0;
        follow_assignments(text, first, end, NULL);
        YK_TRY(add_callees(text, first, end, instances));
    }
    return YK_OK;
}
