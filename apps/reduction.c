#include "common.h"

static const app_option options[] = {{0}};

const app app_reduction = {.name = "reduction", .summary = "", .options = options};
