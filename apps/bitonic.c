#include "common.h"

static const app_option options[] = {{0}};

const app app_bitonic = {.name = "bitonic", .summary = "", .options = options};
