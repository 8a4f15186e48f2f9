#include "common.h"

static const app_option options[] = {{0}};

const app app_convolution = {.name = "convolution", .summary = "", .options = options};
