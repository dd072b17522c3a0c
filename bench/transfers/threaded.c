/* The CPU function exported to tuned.h, under one name that compare.py can call. */
#include "tuned.h"

void transfer(void *dst, const void *src, size_t bytes)
{
#ifdef HONE_HAS_FILL
    hone_fill(dst, *(const unsigned char *)src, bytes);
#else
    hone_copy(dst, src, bytes);
#endif
}
