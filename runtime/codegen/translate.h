/* Writes the user's text in a device's language. */
#ifndef YOKE_CODEGEN_TRANSLATE_H
#define YOKE_CODEGEN_TRANSLATE_H

#include "codegen/prelude.h"
#include "codegen/text.h"

#include <stdio.h>

/* Each token is written on a line of its own. To the device's compiler it is in a file of this
 * name, and its line is its position among the text's tokens. */
#define YK_TEXT_FILE "yk_text"

/* Writes the shared blocks. It comes before the other sections. */
yk_status yk_translate_shared(FILE *out, const yk_language *language, yk_text *text);

/* Writes the expression of a reduction, or the body if `reduction` is NULL. */
void yk_translate_section(FILE *out, const yk_language *language, const yk_text *text,
                          const yk_param *reduction);

/* Defines NAME_yk_type for each parameter that is a struct, and makes sure of its layout. */
void yk_translate_types(FILE *out, const yk_language *language, const yk_text *text);

/* Writes one of the user's names with its prefix, in ASCII. */
void yk_translate_name(FILE *out, const char *name);

#endif
