/* Tells the user where and why a body does not build for a device, and what to do. */
#ifndef YOKE_CODEGEN_DIAGNOSIS_H
#define YOKE_CODEGEN_DIAGNOSIS_H

#include "codegen/prelude.h"
#include "codegen/text.h"

/* Fails if the text has something that a device would take, and compute differently. */
yk_status yk_text_check(const yk_language *language, const yk_text *text);

/* If `status` is a failed build, whose message has a line and then the compiler's log, this puts
 * the log's first error in the user's terms. Returns `status`. */
yk_status yk_explain_build(const yk_language *language, const yk_kernel *kernel, yk_status status);

#endif
