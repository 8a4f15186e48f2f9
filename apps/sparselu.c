#include "common.h"

static const app_option options[] = {{0}};

const app app_sparselu = {.name = "sparselu", .summary = "", .options = options};
