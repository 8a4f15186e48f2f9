/* Finds a token of a kernel's text in the user's source. The preprocessor has put the text on one
 * line, so the token's own line is known only if the source file can be read. */
#ifndef YOKE_CODEGEN_ORIGIN_H
#define YOKE_CODEGEN_ORIGIN_H

#include "codegen/text.h"

typedef struct yk_origin {
    const char *name; /* of the kernel or the shared block, or NULL */
    char file[1024];  /* empty if the description does not say */
    long line;        /* the macro's first or last, as the host's compiler chose */
    char *source;     /* the file's contents, or NULL */
    yk_token_list tokens;
} yk_origin;

/* The name of a shared block, or NULL if the description does not say. */
const char *yk_section_name(const yk_text *text, const yk_section *section);

/* It does without whatever it cannot get. */
void yk_origin_open(const yk_text *text, const yk_section *section, yk_origin *origin);
void yk_origin_close(yk_origin *origin);

/* The token of the source that `token` came from, or NULL. */
const yk_token *yk_origin_find(const yk_origin *origin, const yk_text *text, const yk_token *token);

/* The name of the first shared block in the source that mentions `name`, or NULL. */
const yk_token *yk_origin_block_with(const yk_origin *origin, const yk_token *name);

#endif
