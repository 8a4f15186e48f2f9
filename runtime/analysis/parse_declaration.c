#include "analysis/parser.h"

static const char qualifiers[] =
    "const constexpr volatile register restrict __restrict __restrict__ inline __inline "
    "__inline__ "
    "_Noreturn static extern typedef _Thread_local thread_local __thread";
static const char tags[] = "struct union enum";
static const char type_operators[] = "__typeof__ __typeof typeof decltype";

static const struct {
    const char *words;
    yk_c_type type;
} basic_types[] = {
    {"int signed", {.bits = 32}},
    {"unsigned uint32_t uint", {.bits = 32, .is_unsigned = true}},
    {"long int64_t ptrdiff_t ssize_t intptr_t", {.bits = 64}},
    {"uint64_t size_t uintptr_t ulong", {.bits = 64, .is_unsigned = true}},
    {"int32_t", {.bits = 32}},
    {"short int16_t", {.bits = 16}},
    {"uint16_t", {.bits = 16, .is_unsigned = true}},
    {"char int8_t", {.bits = 8}},
    {"uint8_t", {.bits = 8, .is_unsigned = true}},
    {"bool _Bool", {.bits = 1, .is_unsigned = true}},
    {"auto __auto_type", {.is_auto = true}},
    {"void", {.is_void = true}},
    {"float double float_t double_t", {.is_real = true}},
    {"_Complex __int128", {0}},
};

/* NULL unless the word names a type that is known. */
static const yk_c_type *type_named(const yk_parser *parser, const yk_lexeme *word)
{
    const yk_symbol *symbol = word->kind == YK_LEXEME_WORD ? yk_look_up(parser, word) : NULL;
    if (symbol || word->kind != YK_LEXEME_WORD)
        return symbol && symbol->kind == YK_SYMBOL_TYPE ? &symbol->type : NULL;
    for (size_t index = 0; index < sizeof basic_types / sizeof *basic_types; index++)
        if (yk_lexeme_is_in(word, basic_types[index].words))
            return &basic_types[index].type;
    return NULL;
}

bool yk_is_type_name(const yk_parser *parser, const yk_lexeme *word)
{
    return type_named(parser, word) || yk_lexeme_is_in(word, qualifiers) ||
           yk_lexeme_is_in(word, tags) || yk_lexeme_is_in(word, type_operators);
}

/* The text does not declare it, so it may be a type of the program's. */
static bool may_be_type(const yk_parser *parser, const yk_lexeme *word)
{
    const yk_symbol *symbol = word->kind == YK_LEXEME_WORD ? yk_look_up(parser, word) : NULL;
    return word->kind == YK_LEXEME_WORD && (!symbol || symbol->kind == YK_SYMBOL_UNSURE) &&
           !yk_lexeme_is_in(word, "sizeof not throw new delete goto using namespace template");
}

static const yk_lexeme *after_pointers(const yk_lexeme *at)
{
    while (yk_lexeme_is_in(at, "* &") || yk_lexeme_is_in(at, qualifiers))
        at++;
    return at;
}

bool yk_at_declaration(const yk_parser *parser)
{
    const yk_lexeme *first = yk_peek(parser, 0);
    return yk_is_type_name(parser, first) ||
           (may_be_type(parser, first) && after_pointers(first + 1)->kind == YK_LEXEME_WORD);
}

bool yk_at_cast(const yk_parser *parser)
{
    if (!yk_next_is(parser, "("))
        return false;
    const yk_lexeme *first = yk_peek(parser, 1);
    if (yk_is_type_name(parser, first))
        return !type_named(parser, first) || !yk_lexeme_is_in(first + 1, "( {") ||
               yk_lexeme_is(yk_peek(parser, 3), "*");
    const yk_lexeme *closing = may_be_type(parser, first) ? after_pointers(first + 1) : first;
    /* "(name)(x)" may be a call, and is taken for one. */
    return yk_lexeme_is(closing, ")") &&
           (closing > first + 1 || closing[1].kind == YK_LEXEME_WORD ||
            closing[1].kind == YK_LEXEME_LITERAL || yk_lexeme_is(closing + 1, "{"));
}

/* ---- Specifiers ---- */

typedef struct specifiers {
    yk_c_type type;
    bool has_type, is_static, is_typedef;
    const yk_lexeme *unknown; /* a type of the program's, or NULL */
} specifiers;

static void parse_enumerators(yk_parser *parser)
{
    yk_node *value = yk_integer_make(parser, 0);
    for (; yk_before(parser, "}"); yk_accept(parser, ",")) {
        const yk_lexeme *name = parser->at++;
        value = yk_accept(parser, "=") ? yk_parse_operand(parser) : value;
        yk_symbol *symbol = yk_declare(parser, name, YK_SYMBOL_ENUMERATOR);
        symbol->definition = value;
        symbol->type = (yk_c_type){.bits = 64, .is_const = true};
        value = value->kind == YK_NODE_INTEGER && value->number < INT64_MAX
                    ? yk_integer_make(parser, value->number + 1)
                    : yk_node_make(parser, YK_NODE_EMPTY, NULL, NULL);
    }
}

/* Reads the members between a struct's braces, and those of structs within it. */
static void note_members(yk_parser *parser, const yk_lexeme *end)
{
    bool is_of_array_type = false;
    for (const yk_lexeme *at = parser->at; at < end; at++) {
        const yk_c_type *named = type_named(parser, at);
        const bool is_member = at->kind == YK_LEXEME_WORD && yk_lexeme_is_in(at + 1, "[ , ; : =");
        /* A type that the text lacks, such as std::array, may be one too. */
        if (named || yk_lexeme_is_in(at, "; { }"))
            is_of_array_type = named && named->is_array;
        else if (!is_member && at->kind == YK_LEXEME_WORD && !yk_is_type_name(parser, at))
            is_of_array_type |= !yk_lexeme_is_in(at - 1, tags);
        if (!is_member)
            continue;
        yk_symbol *member = yk_symbol_make(parser, at, YK_SYMBOL_STANDARD);
        member->position = is_of_array_type ? YK_UNKNOWN_RANK : 0;
        for (; yk_lexeme_is(at + 1, "["); at = yk_lexeme_skip(at + 1) - 1)
            member->position++;
        member->previous = parser->members;
        parser->members = member;
    }
}

static void parse_tagged_type(yk_parser *parser, specifiers *found)
{
    const bool is_enum = yk_lexeme_is(parser->at++, "enum");
    const yk_lexeme *tag = yk_peek(parser, 0)->kind == YK_LEXEME_WORD ? parser->at++ : NULL;
    found->type.bits = is_enum ? 32 : 0;
    if (!yk_next_is(parser, "{"))
        return;
    if (tag && parser->kernel->overloaded_math)
        yk_declare(parser, tag, YK_SYMBOL_TYPE);
    if (is_enum) {
        parser->at++;
        parse_enumerators(parser);
        return;
    }
    const yk_lexeme *end = yk_lexeme_skip(parser->at);
    for (const yk_lexeme *at = parser->at; at < end; at++)
        parser->failed |= parser->kernel->overloaded_math && yk_lexeme_is_in(at, "( = static");
    note_members(parser, end);
    parser->at = end;
}

static void add_type_word(const yk_lexeme *word, const yk_c_type *named, specifiers *found)
{
    const yk_c_type before = found->type;
    const bool only_qualifies = yk_lexeme_is_in(word, "int signed unsigned");
    if (!found->has_type || (!only_qualifies && before.bits > 0))
        found->type = *named;
    found->type.is_const |= before.is_const;
    found->type.is_unsigned |= before.is_unsigned || named->is_unsigned;
}

static specifiers parse_specifiers(yk_parser *parser)
{
    static const char combining[] = "int signed unsigned long short char float double _Complex";
    for (specifiers found = {0};;) {
        const yk_lexeme *word = yk_peek(parser, 0);
        const yk_c_type *named = type_named(parser, word);
        if (yk_lexeme_is_in(word, qualifiers)) {
            found.type.is_const |= yk_lexeme_is_in(word, "const constexpr");
            found.is_static |= yk_lexeme_is_in(word, "static extern thread_local");
            found.is_typedef |= yk_lexeme_is(word, "typedef");
            parser->at++;
            continue;
        }
        if (found.has_type && !yk_lexeme_is_in(word, combining))
            return found;
        if (yk_lexeme_is_in(word, tags)) {
            parse_tagged_type(parser, &found);
        } else if (yk_lexeme_is_in(word, type_operators)) {
            parser->at = yk_lexeme_skip(parser->at + 1);
        } else if (named || may_be_type(parser, word)) {
            found.unknown = named || word->is_from_std ? NULL : word;
            add_type_word(parser->at++, named ? named : &(yk_c_type){0}, &found);
        } else {
            parser->failed = true;
            return found;
        }
        found.has_type = true;
    }
}

yk_c_type yk_parse_type_word(yk_parser *parser)
{
    const yk_c_type *named = type_named(parser, parser->at++);
    parser->failed |= !named;
    return named ? *named : (yk_c_type){0};
}

/* ---- Declarators ---- */

typedef struct declarator {
    yk_c_type type;
    const yk_lexeme *name; /* or NULL */
    yk_node **place;       /* for the expressions in it */
    yk_excerpt specifiers, text;
} declarator;

/* At least the value of an extent. */
static int64_t bound_of(const yk_node *extent)
{
    int64_t bound = YK_MANY_ELEMENTS;
    if (extent->kind == YK_NODE_INTEGER)
        bound = extent->number;
    else if (extent->kind == YK_NODE_NAME && extent->symbol->type.is_const &&
             extent->symbol->definition && extent->symbol->definition < extent &&
             !yk_node_uses(extent->symbol->definition, extent->symbol, YK_READS))
        bound = bound_of(extent->symbol->definition);
    else if (extent->kind == YK_NODE_BINARY && extent->operation == YK_OP_MULTIPLY)
        bound = bound_of(extent->child) * bound_of(extent->child->next);
    else if (extent->kind == YK_NODE_BINARY && extent->operation >= YK_OP_ADD &&
             extent->operation <= YK_OP_DIVIDE)
        bound = bound_of(extent->child) + bound_of(extent->child->next);
    else if (extent->kind == YK_NODE_BINARY && extent->operation == YK_OP_LEFT &&
             bound_of(extent->child->next) < 32)
        bound = bound_of(extent->child) << bound_of(extent->child->next);
    else if (extent->kind == YK_NODE_CAST)
        bound = bound_of(extent->child);
    else if (extent->kind == YK_NODE_CONDITIONAL)
        bound = bound_of(extent->child->next) + bound_of(extent->child->next->next);
    return bound >= 0 && bound < YK_MANY_ELEMENTS ? bound : YK_MANY_ELEMENTS;
}

/* It stops before a function's parameters. */
static void parse_declarator(yk_parser *parser, declarator *made)
{
    yk_c_type *type = &made->type;
    for (; after_pointers(yk_peek(parser, 0)) != yk_peek(parser, 0); parser->at++)
        if (yk_next_is(parser, "*"))
            *type = (yk_c_type){.is_pointer = true, .is_void = type->is_void};
        else if (yk_next_is(parser, "&"))
            *type = (yk_c_type){.is_reference = true, .is_const = type->is_const};
        else
            type->is_const |= yk_next_is(parser, "const");
    const bool is_pointer = yk_next_is(parser, "(") && yk_lexeme_is_in(yk_peek(parser, 1), "* &");
    if (is_pointer) {
        parser->at++;
        parse_declarator(parser, made);
        yk_expect(parser, ")");
        *type = (yk_c_type){0};
    } else if (yk_peek(parser, 0)->kind == YK_LEXEME_WORD) {
        made->name = parser->at++;
    }
    if (type->is_array && yk_next_is(parser, "[")) /* its elements are a typedef's arrays */
        *type =
            (yk_c_type){.is_array = true, .is_const = type->is_const, .elements = type->elements};
    while (yk_accept(parser, "[")) {
        int64_t elements = YK_MANY_ELEMENTS;
        type->is_sized_by_list |= yk_next_is(parser, "]");
        if (!yk_next_is(parser, "]")) {
            yk_node *extent = yk_parse_expression(parser);
            made->place = yk_append(made->place, extent);
            elements = bound_of(extent) * (type->is_array ? type->elements : 1);
        }
        type->is_array = true;
        type->elements =
            is_pointer ? 1 : (int32_t)(elements < YK_MANY_ELEMENTS ? elements : YK_MANY_ELEMENTS);
        yk_expect(parser, "]");
    }
}

/* A parameter, or a type's name. */
static declarator parse_lone_declarator(yk_parser *parser)
{
    yk_node *extents = NULL;
    declarator made = {.type = parse_specifiers(parser).type, .place = &extents};
    const yk_syntax *syntax = parser->syntax;
    size_t symbol = syntax->symbol_count;
    parse_declarator(parser, &made);
    /* The extents are dropped, so none may come from outside. */
    for (; symbol < syntax->symbol_count; symbol++)
        parser->failed |= syntax->symbols[symbol].kind == YK_SYMBOL_OUTSIDE;
    made.place = NULL;
    return made;
}

yk_c_type yk_parse_type_name(yk_parser *parser)
{
    return parse_lone_declarator(parser).type;
}

static yk_node *make_declaration(yk_parser *parser, const declarator *made, yk_symbol_kind kind)
{
    yk_node *node = yk_node_make(parser, YK_NODE_DECLARATION, NULL, NULL);
    node->symbol = yk_declare(parser, made->name ? made->name : &(yk_lexeme){.text = ""}, kind);
    node->symbol->type = made->type;
    return node;
}

/* After its "(". Returns whether it had a body. */
static bool parse_function(yk_parser *parser, const yk_lexeme *name, yk_c_type result)
{
    yk_symbol *earlier = yk_look_up(parser, name);
    earlier = earlier && earlier->kind == YK_SYMBOL_FUNCTION ? earlier : NULL;
    yk_symbol *symbol = earlier;
    if (!earlier || earlier->definition) {
        symbol = yk_declare(parser, name, YK_SYMBOL_FUNCTION);
        symbol->overload = earlier;
    }
    symbol->type = result;
    yk_symbol *scope = parser->scope;
    yk_node *params = NULL;
    for (yk_node **place = &params; yk_before(parser, ")"); yk_accept(parser, ",")) {
        declarator param = parse_lone_declarator(parser);
        if (param.type.is_array)
            param.type = (yk_c_type){.is_pointer = true};
        place = yk_append(place, make_declaration(parser, &param, YK_SYMBOL_LOCAL));
    }
    yk_accept(parser, "noexcept");
    const bool has_body = yk_accept(parser, "{");
    yk_node *body = has_body ? yk_parse_block(parser) : NULL;
    if (has_body && !parser->failed)
        symbol->definition = yk_node_make(parser, YK_NODE_FUNCTION, body, params);
    parser->scope = scope;
    return has_body;
}

static yk_node *parse_variable(yk_parser *parser, const declarator *made, yk_symbol_kind kind)
{
    yk_node *node = make_declaration(parser, made, kind);
    node->own = made->specifiers;
    node->text = made->text;
    if (yk_accept(parser, "=") || yk_lexeme_is_in(yk_peek(parser, 0), "{ (")) {
        node->symbol->definition = node->child = yk_parse_operand(parser);
        if (made->type.is_reference && !made->type.is_const)
            yk_mark_use(node->child, YK_TOUCHES);
    }
    return node;
}

/* C++'s "double s(0)". */
static bool is_constructed(const yk_parser *parser, yk_symbol_kind storage)
{
    const yk_lexeme *first = yk_peek(parser, 1);
    return parser->kernel->overloaded_math && storage == YK_SYMBOL_LOCAL &&
           !yk_lexeme_is(first, ")") && !yk_is_type_name(parser, first);
}

/* "std::name;" or "name = type;" */
yk_node *yk_parse_using(yk_parser *parser)
{
    const yk_lexeme *name = yk_peek(parser, 0);
    parser->failed |= name->kind != YK_LEXEME_WORD;
    parser->at += !parser->failed;
    if (!name->is_from_std)
        yk_expect(parser, "=");
    const yk_c_type type = name->is_from_std ? (yk_c_type){0} : yk_parse_type_name(parser);
    if (!parser->failed && !yk_is_type_name(parser, name))
        yk_declare(parser, name, name->is_from_std ? YK_SYMBOL_STANDARD : YK_SYMBOL_TYPE)->type =
            type;
    yk_expect(parser, ";");
    return yk_node_make(parser, YK_NODE_EMPTY, NULL, NULL);
}

yk_node *yk_parse_declaration(yk_parser *parser, yk_symbol_kind storage)
{
    const yk_lexeme *first = parser->at;
    const specifiers found = parse_specifiers(parser);
    const yk_excerpt written = yk_excerpt_since(parser, first);
    if (found.is_typedef || found.is_static)
        storage = found.is_typedef ? YK_SYMBOL_TYPE : YK_SYMBOL_STATIC;
    yk_node *block = yk_node_make(parser, YK_NODE_BLOCK, NULL, NULL);
    yk_node **place = &block->child;
    /* A class's constructor may read anything. */
    if (found.unknown && parser->kernel->overloaded_math) {
        place = yk_append(place, yk_node_make(parser, YK_NODE_NAME, NULL, NULL));
        block->child->symbol = yk_symbol_make(parser, found.unknown, YK_SYMBOL_OUTSIDE);
    }
    while (yk_before(parser, ";")) {
        declarator made = {.type = found.type, .place = place, .specifiers = written};
        first = parser->at;
        parse_declarator(parser, &made);
        made.text = yk_excerpt_since(parser, first);
        place = made.place;
        if (!made.name)
            parser->failed = true;
        else if (is_constructed(parser, storage) || !yk_accept(parser, "("))
            place = yk_append(place, parse_variable(parser, &made, storage));
        else if (parse_function(parser, made.name, made.type))
            break;
        if (!yk_next_is(parser, ";"))
            yk_expect(parser, ",");
    }
    return block;
}
