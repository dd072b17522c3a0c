#ifndef HONE_RUNTIME_CPU_COMPARE_H
#define HONE_RUNTIME_CPU_COMPARE_H

#include "runtime/backend.h"

/* The finding of a check in host memory. */
uint64_t compare_on_host(const struct check *check);

#endif
