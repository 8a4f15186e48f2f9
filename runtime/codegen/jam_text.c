/* Copies pieces of a body for unroll-and-jam, and rewrites the uses and declarations in them. */
#include "codegen/jam_body.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STRUCT_BYTES = 128
};

/* ---- Reading ---- */

/* The first that starts at or after `place`. */
static yk_token *token_at(const yk_jam_body *body, const char *place)
{
    yk_token *low = body->tokens.items + 1, *high = body->tokens.items + body->tokens.count - 1;
    while (low < high) {
        yk_token *middle = low + (high - low) / 2;
        if (middle->start < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const yk_node **node_at(const yk_jam_body *body, const yk_token *token)
{
    return &body->nodes[token - body->tokens.items];
}

static int count_subscripts(yk_token *name)
{
    int count = 0;
    for (yk_token *token = name + 1; yk_is(token, "["); token = yk_skip(token))
        count++;
    return count;
}

static bool is_number(const yk_symbol *symbol, yk_token *name)
{
    const yk_c_type type = symbol->type;
    return (type.bits || type.is_real || type.is_pointer) &&
           (!type.is_array || yk_is(name + 1, "["));
}

/* `subscripts` is how many stand around the node, and end in an element whose address is not taken.
 */
static void find_tokens(yk_jam_body *body, const yk_node *node, int subscripts)
{
    const bool declares = node->kind == YK_NODE_DECLARATION;
    yk_token *token = declares          ? token_at(body, node->symbol->name)
                      : node->own.begin ? token_at(body, node->own.begin)
                                        : NULL;
    if (token)
        *node_at(body, token) = node;
    if (token && node->kind != YK_NODE_ELEMENT) {
        yk_jam_variable *variable = yk_jam_variable_of(body, node->symbol);
        if (declares)
            variable->subscripts = is_number(node->symbol, token) ? count_subscripts(token) : 0;
        else if (subscripts < variable->subscripts ||
                 count_subscripts(token) < variable->subscripts)
            variable->subscripts = 0;
    }
    YK_EACH_CHILD(child, node)
    {
        const bool is_subscripted =
            node->kind == YK_NODE_SUBSCRIPT && child == node->child && node->use < YK_TOUCHES;
        find_tokens(body, child, is_subscripted ? subscripts + 1 : 0);
    }
}

static bool is_renamed(const yk_jam_body *body, const yk_symbol *symbol)
{
    return symbol->kind == YK_SYMBOL_LOCAL && yk_jam_variable_of(body, symbol)->declaration;
}

/* The tree leaves out the operands of sizeof and typeof, and attributes. */
static bool is_unaccounted(const yk_jam_body *body, const yk_token *token)
{
    if (token->kind != YK_TOKEN_NAME || *node_at(body, token) || yk_is(token - 1, ". ->"))
        return false;
    if (yk_is(token, "__attribute__"))
        return !yk_starts(token + 1, "( ( ) )");
    const yk_syntax *syntax = body->syntax;
    for (const yk_symbol *each = syntax->symbols; each < syntax->symbols + syntax->symbol_count;
         each++)
        if ((size_t)each->length == token->length &&
            memcmp(each->name, token->start, token->length) == 0 &&
            (is_renamed(body, each) || yk_jam_variable_of(body, each)->varies))
            return true;
    return yk_is(token, "volatile goto alloca __builtin_alloca");
}

static bool keeps_name(const yk_symbol *symbol)
{
    return symbol->kind != YK_SYMBOL_LOCAL && symbol->kind < YK_SYMBOL_STANDARD;
}

/* Statements move a little, which is safe only if no name that is kept hides another. */
static bool hides_a_name(const yk_jam_body *body, const yk_symbol *symbol)
{
    const yk_syntax *syntax = body->syntax;
    if (!keeps_name(symbol) || token_at(body, symbol->name)->start != symbol->name)
        return false;
    for (const yk_symbol *other = syntax->symbols; other < syntax->symbols + syntax->symbol_count;
         other++)
        if (other != symbol && keeps_name(other) && other->length == symbol->length &&
            memcmp(other->name, symbol->name, (size_t)symbol->length) == 0)
            return true;
    return false;
}

yk_status yk_jam_read_tokens(yk_jam_body *body, const char *text)
{
    YK_TRY(yk_tokenize(text, &body->tokens));
    body->nodes = calloc(body->tokens.count, sizeof(const yk_node *));
    if (!body->nodes)
        return YK_OUT_OF_MEMORY();
    for (int index = 0; index < body->kernel->param_count; index++)
        body->variables[body->kernel->rank + index].subscripts =
            body->kernel->params[index].kind == YK_PARAM_SCRATCH;
    find_tokens(body, body->syntax->body, 0);
    YK_EACH(const yk_token, token, body->tokens)
        body->declined |= is_unaccounted(body, token);
    for (size_t index = 0; index < body->syntax->symbol_count; index++)
        body->declined |= hides_a_name(body, &body->syntax->symbols[index]);
    return YK_OK;
}

/* ---- Uses ---- */

static bool is_shared(const yk_jam_body *body, const yk_node *index)
{
    return !yk_jam_varies(body, index) && !yk_node_names_kind(index, YK_SYMBOL_INDEX);
}

yk_jam_panel yk_jam_panel_for(const yk_jam_body *body, const yk_node *element)
{
    if (element->kind != YK_NODE_ELEMENT || element->rank != 2 || element->use != YK_READS ||
        yk_jam_param(body, element->symbol)->kind != YK_PARAM_IN)
        return YK_NO_PANEL;
    const yk_node *first = element->child, *last = first->next;
    if (yk_node_names(first, yk_jam_index(body, 0)) && is_shared(body, last))
        return YK_LANES_FIRST;
    if (body->kernel->rank == 1 || !is_shared(body, first) ||
        !yk_node_names_kind(first, YK_SYMBOL_LOCAL))
        return YK_NO_PANEL;
    if (yk_node_names(last, yk_jam_index(body, 0)))
        return YK_LANES_LAST;
    return yk_node_names(last, yk_jam_index(body, 1)) ? YK_ROWS_LAST : YK_NO_PANEL;
}

void yk_jam_write_name(yk_jam_body *body, const yk_symbol *symbol, const char *suffix)
{
    fprintf(body->out, "%.*s", symbol->length, symbol->name);
    if (is_renamed(body, symbol))
        fprintf(body->out, "_yk_%d", (int)(symbol - body->syntax->symbols));
    fputs(suffix, body->out);
}

static void write_tokens(yk_jam_body *body, yk_token *token, const yk_token *end);

/* Returns the token after the subscripts. */
static yk_token *write_lanes_and_subscripts(yk_jam_body *body, const yk_symbol *symbol,
                                            yk_token *name)
{
    yk_token *end = name + 1;
    for (int count = yk_jam_variable_of(body, symbol)->subscripts; count > 0; count--)
        end = yk_skip(end);
    yk_jam_write_name(body, symbol, "_yk_lanes");
    write_tokens(body, name + 1, end);
    return end;
}

/* Each returns the token after what it has written. */
static yk_token *write_variable(yk_jam_body *body, const yk_symbol *symbol, yk_token *name)
{
    const yk_jam_variable *variable = yk_jam_variable_of(body, symbol);
    const bool is_scratch = symbol->kind == YK_SYMBOL_PARAM;
    if (variable->has_lanes && variable->in_memory && (variable->subscripts || !is_scratch)) {
        yk_token *end = write_lanes_and_subscripts(body, symbol, name);
        fputs("[yk_r][yk_l] ", body->out);
        return end;
    }
    yk_jam_write_name(body, symbol, " ");
    return name + 1;
}

static yk_token *write_packed(yk_jam_body *body, const yk_node *element, yk_jam_panel panel)
{
    const char *name = yk_jam_param(body, element->symbol)->name;
    const yk_node *shared = panel == YK_LANES_FIRST ? element->child->next : element->child;
    fprintf(body->out, "%s_yk_panel%d[(", name, panel);
    yk_jam_write_text(body, shared->text);
    fprintf(body->out, ") - %s_yk_first%d", name, panel);
    if (panel == YK_ROWS_LAST)
        fprintf(body->out, " + yk_strip * %s_yk_count%d][yk_in_strip + yk_r] ", name, panel);
    else
        fputs("][yk_l] ", body->out);
    return token_at(body, element->own.end);
}

static void write_tokens(yk_jam_body *body, yk_token *token, const yk_token *end)
{
    while (token < end) {
        const yk_node *node = *node_at(body, token);
        const yk_jam_panel panel =
            node && body->shape.packs ? yk_jam_panel_for(body, node) : YK_NO_PANEL;
        if (panel != YK_NO_PANEL && body->panels[node->symbol->position] >> panel & 1) {
            token = write_packed(body, node, panel);
        } else if (node && node->kind != YK_NODE_ELEMENT && node->symbol->kind <= YK_SYMBOL_LOCAL) {
            token = write_variable(body, node->symbol, token);
        } else {
            const bool is_joined = token[1].start == token->start + token->length;
            fprintf(body->out, "%.*s%s", (int)token->length, token->start,
                    is_joined && token + 1 < end ? "" : " ");
            token++;
        }
    }
}

void yk_jam_write_text(yk_jam_body *body, yk_excerpt text)
{
    if (text.begin)
        write_tokens(body, token_at(body, text.begin), token_at(body, text.end));
}

/* ---- Declarations ---- */

void yk_jam_write_declaration(yk_jam_body *body, const yk_node *declaration)
{
    const yk_excerpt specifiers = declaration->own;
    body->declined |= memchr(specifiers.begin, '{', (size_t)(specifiers.end - specifiers.begin)) ||
                      (declaration->child && declaration->child->kind == YK_NODE_BINARY &&
                       declaration->child->operation == YK_OP_COMMA);
    yk_jam_write_text(body, specifiers);
    yk_jam_write_text(body, declaration->text);
    if (declaration->child) {
        fputs("= ", body->out);
        yk_jam_write_text(body, declaration->child->text);
    }
    fputs(";\n", body->out);
}

static void write_qualified(yk_jam_body *body, yk_token *token, const yk_token *end,
                            const yk_token *last_star)
{
    for (; token < end; token++)
        if (!yk_is(token, "register restrict __restrict __restrict__") &&
            (!yk_is(token, "const constexpr") || (last_star && token < last_star)))
            write_tokens(body, token, token + 1);
}

/* Up to the name, and without the variable's own `const`. Returns the name. */
static yk_token *write_type(yk_jam_body *body, const yk_node *declaration)
{
    yk_token *first = token_at(body, declaration->text.begin);
    yk_token *name = token_at(body, declaration->symbol->name), *last_star = NULL;
    for (yk_token *token = first; token < name; token++) {
        last_star = yk_is(token, "*") ? token : last_star;
        body->declined |= yk_is(token, "(");
    }
    yk_token *specifiers = token_at(body, declaration->own.begin);
    const yk_token *specifiers_end = token_at(body, declaration->own.end);
    for (const yk_token *token = specifiers; token < specifiers_end; token++)
        body->declined |= yk_is(token, "auto __auto_type { (");
    write_qualified(body, specifiers, specifiers_end, last_star);
    write_qualified(body, first, name, last_star);
    return name;
}

void yk_jam_write_lanes(yk_jam_body *body, const yk_node *declaration)
{
    yk_token *name = write_type(body, declaration);
    yk_token *rest = write_lanes_and_subscripts(body, declaration->symbol, name);
    fprintf(body->out, "[%d][%d]", body->shape.rows, body->shape.lanes);
    write_tokens(body, rest, token_at(body, declaration->text.end));
    fputs(" __attribute__((aligned(64)));\n", body->out);

    const int64_t bytes =
        (declaration->symbol->type.is_array ? declaration->symbol->type.elements : 1) *
        (is_number(declaration->symbol, name) ? 8 : MOST_STRUCT_BYTES);
    body->lane_bytes += bytes;
    /* Only the compiler knows a typedef's size. */
    fputs("(void)sizeof(char[sizeof ", body->out);
    yk_jam_write_name(body, declaration->symbol, "_yk_lanes");
    fprintf(body->out, " > %lld ? -1 : 1]);\n",
            (long long)bytes * body->shape.rows * body->shape.lanes * 4);
}

static void write_counters(yk_jam_body *body, int count)
{
    for (int axis = 0; axis < count; axis++)
        fprintf(body->out, "[yk_e%d]", axis);
}

void yk_jam_write_initialiser(yk_jam_body *body, const yk_node *declaration)
{
    const yk_jam_variable *variable = yk_jam_variable_of(body, declaration->symbol);
    if (!declaration->child)
        return;
    fputs("{ ", body->out);
    yk_token *name = write_type(body, declaration);
    fputs("yk_value", body->out);
    write_tokens(body, name + 1, token_at(body, declaration->text.end));
    fputs(" = ", body->out);
    yk_jam_write_text(body, declaration->child->text);
    fputs("; ", body->out);
    if (!variable->in_memory) {
        yk_jam_write_name(body, declaration->symbol, " = yk_value; }\n");
        return;
    }
    yk_token *bracket = name + 1;
    for (int axis = 0; axis < variable->subscripts; axis++, bracket = yk_skip(bracket)) {
        fprintf(body->out, "for (int yk_e%d = 0; yk_e%d < (", axis, axis);
        write_tokens(body, bracket + 1, yk_skip(bracket) - 1);
        fprintf(body->out, "); yk_e%d++) ", axis);
    }
    const bool assigns = is_number(declaration->symbol, name) && !yk_is(bracket, "[");
    fputs(assigns ? "" : "__builtin_memcpy((void *)&", body->out);
    yk_jam_write_name(body, declaration->symbol, "_yk_lanes");
    write_counters(body, variable->subscripts);
    fputs(assigns ? "[yk_r][yk_l] = yk_value" : "[yk_r][yk_l], &yk_value", body->out);
    write_counters(body, variable->subscripts);
    if (!assigns) {
        fputs(", sizeof yk_value", body->out);
        write_counters(body, variable->subscripts);
    }
    fputs(assigns ? "; }\n" : "); }\n", body->out);
}
