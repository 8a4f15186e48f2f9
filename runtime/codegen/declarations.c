#include "codegen/declarations.h"

#include "base/status.h"
#include "codegen/library.h"

#include <stdlib.h>

#define QUALIFIERS "const volatile restrict __restrict __restrict__"
#define ATTRIBUTES "__attribute__ __attribute _Alignas alignas"
#define RECORDS "struct union class"

bool yk_follows_keyword(const yk_token *token, const char *keywords)
{
    const yk_token *before = token - 1;
    while (yk_is(before, ")") && yk_is(before + before->to_partner - 1, ATTRIBUTES))
        before += before->to_partner - 2;
    return before->kind == YK_TOKEN_KEYWORD && yk_is(before, keywords);
}

bool yk_opens_type(const yk_token *brace, const char *keywords)
{
    if (!yk_is(brace, "{"))
        return false;
    const yk_token *tag = brace - (brace[-1].kind == YK_TOKEN_NAME);
    /* Before a base class. */
    const yk_token *colon = tag - 1 - (tag < brace && yk_is(tag - 1, "public"));
    if (tag < brace && yk_is(colon, ":") && colon[-1].kind == YK_TOKEN_NAME)
        tag = colon - 1;
    return yk_follows_keyword(tag, keywords);
}

/* ---- Scopes ---- */

/* Where the scope of a declaration at `token` ends, or NULL at file scope. */
static const yk_token *scope_end_of(const yk_text *text, yk_token *token)
{
    while (token->to_enclosing) {
        token += token->to_enclosing;
        if (yk_starts(token - 1, "for (")) {
            yk_token *statement = yk_skip_to(yk_skip(token), "; {");
            return statement + (yk_is(statement, "{") ? statement->to_partner : 0);
        }
        if (!yk_opens_type(token, RECORDS " enum namespace") && token[-1].kind != YK_TOKEN_QUOTED)
            return token + token->to_partner;
    }
    return yk_section_is_shared(yk_section_of(text, token)) ? NULL : yk_skip_to(token, "");
}

static yk_text_symbol *look_up(const yk_text *text, const yk_token *name)
{
    const bool is_member = yk_is(name - 1, ". ->");
    for (yk_text_symbol *symbol = text->symbols; symbol; symbol = symbol->previous)
        if (symbol->name && symbol->name < name && yk_same_spelling(symbol->name, name) &&
            (symbol->kind == YK_DECLARES_MEMBER) == is_member &&
            (!symbol->scope_end || name < symbol->scope_end))
            /* In the body, the kernel's parameters hide what is at file scope. */
            return !is_member && !symbol->scope_end && yk_param_named(text, name) ? NULL : symbol;
    return NULL;
}

static yk_status add_symbol(yk_text *text, const yk_text_symbol *model, yk_text_symbol **added)
{
    yk_text_symbol *symbol = malloc(sizeof *symbol);
    if (!symbol)
        return YK_OUT_OF_MEMORY();
    *symbol = *model;
    symbol->previous = text->symbols;
    if (!symbol->principal)
        symbol->principal = symbol;
    if (symbol->name)
        symbol->name->symbol = symbol;
    text->symbols = *added = symbol;
    return YK_OK;
}

/* ---- Specifiers and declarators ---- */

/* An unknown name that another name follows can only be a type. */
static bool read_type_name(const yk_text *text, const yk_token *name, yk_text_symbol *symbol)
{
    const yk_text_symbol *type = look_up(text, name);
    if (!type)
        return name[1].kind == YK_TOKEN_NAME ||
               (yk_library_has_type(name) && !yk_param_named(text, name));
    if (type->kind != YK_DECLARES_TYPE)
        return false;
    symbol->levels = type->levels;
    symbol->is_bool = type->is_bool;
    symbol->is_marked |= type->is_marked && type->levels == 0;
    symbol->is_constant |= type->is_constant;
    symbol->principal = type->principal->is_pointer ? type->principal : NULL;
    return true;
}

static yk_token *skip_tag_and_members(yk_token *at)
{
    while (yk_is(at, ATTRIBUTES))
        at = yk_skip(at + 1);
    at += at->kind == YK_TOKEN_NAME;
    return yk_is(at, "{") ? yk_skip(at) : at;
}

/* Returns whether there is a type at `at`. */
static bool read_specifiers(const yk_text *text, yk_token *at, yk_text_symbol *symbol)
{
    bool has_type = false;
    for (symbol->specifiers = at;;) {
        const bool is_keyword = at->kind == YK_TOKEN_KEYWORD;
        symbol->is_marked |= yk_starts(at, YK_GLOBAL_MARK);
        symbol->is_constant |= is_keyword && yk_is(at, "const constexpr");
        symbol->is_static |= yk_is(at, "static extern");
        symbol->is_bool |= yk_is(at, "bool _Bool");
        if (yk_is(at, "typedef"))
            symbol->kind = YK_DECLARES_TYPE;
        if (is_keyword && yk_is(at, ATTRIBUTES " typeof __typeof __typeof__ decltype")) {
            has_type |= !yk_is(at, ATTRIBUTES);
            at = yk_skip(at + 1);
        } else if (is_keyword && yk_is(at, RECORDS " enum")) {
            has_type = true;
            at = skip_tag_and_members(at + 1);
        } else if (is_keyword && yk_is(at, QUALIFIERS " static extern inline register typedef "
                                                      "constexpr __inline __inline__ _Noreturn")) {
            at++;
        } else if (yk_starts(at, "std ::")) {
            at += 2;
        } else if (yk_is(at, YK_BASIC_TYPES " auto __auto_type _Complex") ||
                   (!has_type && at->kind == YK_TOKEN_NAME && read_type_name(text, at, symbol))) {
            has_type = true;
            at++;
        } else {
            symbol->specifiers_end = at;
            return has_type;
        }
    }
}

/* Reads what comes before a declarator's name, and counts the parentheses that it opens. */
static yk_token *read_pointers(yk_token *at, yk_text_symbol *symbol, int *open)
{
    for (;; at++) {
        if (yk_is(at, "*")) {
            symbol->levels++;
            symbol->is_pointer = true;
            symbol->is_constant = false;
        } else if (yk_is(at, "& &&")) {
            symbol->is_reference = true;
        } else if (yk_starts(at, "( *")) {
            ++*open;
        } else if (at->kind == YK_TOKEN_KEYWORD && yk_is(at, QUALIFIERS)) {
            symbol->is_constant |= yk_is(at, "const");
        } else {
            return at;
        }
    }
}

static void read_declarator(yk_token *at, yk_text_symbol *symbol)
{
    int open = 0;
    at = read_pointers(at, symbol, &open);
    if (at->kind == YK_TOKEN_NAME && symbol->kind != YK_DECLARES_CAST)
        symbol->name = at++;
    if (symbol->name && yk_is(at, "(") && !symbol->scope_end &&
        symbol->kind == YK_DECLARES_VARIABLE)
        symbol->kind = YK_DECLARES_FUNCTION;
    while (yk_is(at, "[ (") || (open > 0 && yk_is(at, ")")) ||
           (at->kind == YK_TOKEN_KEYWORD && yk_is(at, ATTRIBUTES " noexcept"))) {
        symbol->levels += yk_is(at, "[");
        open -= yk_is(at, ")");
        at = yk_skip(at);
    }
    symbol->end = at;
    symbol->is_pointer |= symbol->kind == YK_DECLARES_PARAMETER && symbol->levels > 0;
    symbol->is_pointer &= !symbol->principal;
    if (symbol->is_marked && symbol->levels > 0)
        symbol->space = YK_SPACE_GLOBAL;
    else if (symbol->kind == YK_DECLARES_VARIABLE && !symbol->scope_end)
        symbol->space = YK_SPACE_CONSTANT;
    else if (!symbol->is_pointer)
        symbol->space = YK_SPACE_PRIVATE;
}

/* ---- Declarations ---- */

static yk_status read_parameters(yk_text *text, const yk_text_symbol *function)
{
    const yk_token *scope_end = function->end + function->end->to_partner;
    for (yk_token *at = function->name + 1; yk_is(at, "( ,"); at = yk_skip_to(at + 1, ",")) {
        yk_text_symbol parameter = {.kind = YK_DECLARES_PARAMETER, .scope_end = scope_end};
        if (!read_specifiers(text, at + 1, &parameter))
            continue;
        read_declarator(parameter.specifiers_end, &parameter);
        YK_TRY(add_symbol(text, &parameter, &at[1].declarator));
    }
    return YK_OK;
}

static void link_prototypes(yk_text_symbol *definition)
{
    for (yk_text_symbol *symbol = definition->previous; symbol; symbol = symbol->previous)
        if (symbol->kind == YK_DECLARES_FUNCTION && !yk_is_definition(symbol) &&
            yk_same_spelling(symbol->name, definition->name))
            symbol->principal = definition;
}

static yk_status read_declaration(yk_text *text, yk_token *first)
{
    yk_text_symbol common = {.kind = yk_opens_type(first + first->to_enclosing, RECORDS)
                                         ? YK_DECLARES_MEMBER
                                         : YK_DECLARES_VARIABLE};
    if (!read_specifiers(text, first, &common))
        return YK_OK;
    common.scope_end = scope_end_of(text, first);
    for (yk_token *holder = first, *at = common.specifiers_end;; at = holder + 1) {
        yk_text_symbol symbol = common;
        read_declarator(at, &symbol);
        if (!symbol.name)
            return YK_OK;
        if (symbol.kind == YK_DECLARES_FUNCTION)
            symbol.principal = NULL;
        YK_TRY(add_symbol(text, &symbol, &holder->declarator));
        if (yk_is_definition(&symbol))
            link_prototypes(holder->declarator);
        if (symbol.kind == YK_DECLARES_FUNCTION)
            return read_parameters(text, &symbol);
        holder = yk_skip_to(symbol.end, ", ;");
        if (!yk_is(holder, ","))
            return YK_OK;
    }
}

static yk_status read_cast(yk_text *text, yk_token *open)
{
    yk_text_symbol cast = {.kind = YK_DECLARES_CAST};
    if (open[-1].kind == YK_TOKEN_NAME || !read_specifiers(text, open + 1, &cast))
        return YK_OK;
    read_declarator(cast.specifiers_end, &cast);
    return cast.end == open + open->to_partner ? add_symbol(text, &cast, &open->symbol) : YK_OK;
}

static bool starts_statement(const yk_token *token)
{
    const yk_token *before = token - 1;
    if (yk_is(before, "}"))
        return !yk_opens_type(before + before->to_partner, RECORDS " enum");
    if (yk_is(before, "("))
        return yk_is(before - 1, "for");
    return before->kind == YK_TOKEN_END || yk_is(before, "; {");
}

/* In C++ a tag is the name of a type too. */
static yk_status read_name(yk_text *text, yk_token *name)
{
    const bool is_tag = yk_follows_keyword(name, RECORDS " enum");
    const bool is_enumerator =
        yk_is(name - 1, "{ ,") && yk_opens_type(name + name->to_enclosing, "enum");
    if (!is_enumerator && !(is_tag && text->is_cpp && yk_is(name + 1, "{"))) {
        name->symbol = is_tag ? NULL : look_up(text, name);
        return YK_OK;
    }
    const yk_text_symbol symbol = {.kind = is_tag ? YK_DECLARES_TYPE : YK_DECLARES_ENUMERATOR,
                                   .name = name,
                                   .end = name + 1,
                                   .scope_end = scope_end_of(text, name)};
    return add_symbol(text, &symbol, &name->symbol);
}

yk_status yk_declarations_read(yk_text *text)
{
    YK_EACH(yk_token, token, text->tokens) {
        if (token->kind != YK_TOKEN_END && starts_statement(token))
            YK_TRY(read_declaration(text, token));
        if (yk_is(token, "("))
            YK_TRY(read_cast(text, token));
        if (token->kind == YK_TOKEN_NAME && !token->symbol)
            YK_TRY(read_name(text, token));
    }
    return YK_OK;
}
