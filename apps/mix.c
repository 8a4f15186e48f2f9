#include "common.h"

static const app_option options[] = {{0}};

const app app_mix = {.name = "mix", .summary = "", .options = options};
