/* Preloaded with the faulty driver, this has an OpenCL device pass for a GPU with its own memory.
 */
#include "faults/faulty_driver.h"

__attribute__((constructor)) static void claim(void)
{
    fault_claim_separate_memory(true);
}
