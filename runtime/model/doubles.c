#include "model/doubles.h"

#include "model/kernel.h"
#include "model/token.h"

bool yk_kernel_uses_doubles(const yk_kernel *kernel)
{
    for (int index = 0; index < kernel->param_count; index++)
        if (kernel->params[index].type == YK_F64)
            return true;
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        if (yk_part_is_source(part) && yk_tokens_occur(part->text, "double"))
            return true;
    return false;
}
