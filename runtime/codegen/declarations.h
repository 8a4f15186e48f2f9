/* Finds a text's declarations and casts, and gives each name its symbol. */
#ifndef YOKE_CODEGEN_DECLARATIONS_H
#define YOKE_CODEGEN_DECLARATIONS_H

#include "codegen/text.h"

#define YK_BASIC_TYPES "void char short int long float double signed unsigned bool _Bool"
#define YK_GLOBAL_MARK "__attribute__ ( ( ) )"

yk_status yk_declarations_read(yk_text *text);

/* Whether one of the `keywords` comes before it, with nothing but attributes between. */
bool yk_follows_keyword(const yk_token *token, const char *keywords);

/* Whether a brace opens the definition of a type, with one of the `keywords`. */
bool yk_opens_type(const yk_token *brace, const char *keywords);

#endif
