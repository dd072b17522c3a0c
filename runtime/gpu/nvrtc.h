/* NVRTC 11.2 to 13: the compiler's half of CUDA's table in vendor.h, which documents these. */
#ifndef HONE_RUNTIME_GPU_NVRTC_H
#define HONE_RUNTIME_GPU_NVRTC_H

#include "runtime/gpu/vendor.h"

extern struct library nvrtc_library;
extern struct gpu_compiler nvrtc_compiler;

/* Once the library is open. In the form of the driver's version: 12040 is 12.4. */
int nvrtc_version(void);

bool nvrtc_add_options(const struct unit *, json_t *options, struct error *);
const char *nvrtc_quick_option(void);
bool nvrtc_take_image(void *program, const struct unit *, struct compiled *, struct error *);

#endif
