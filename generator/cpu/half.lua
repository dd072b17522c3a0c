-- Conversions of one f16. A build that may assume F16C, as the baseline's does, uses it. The
-- portable ones round as it does, and keep doing so under -ffast-math and with denormals flushed.
return [[
#ifndef HONE_HALF_1
#define HONE_HALF_1
#ifdef __F16C__
static inline __attribute__((unused)) float hone_from_half(uint16_t half)
{
    float value;
    __asm__("vcvtph2ps %1, %0" : "=x"(value) : "x"((uint32_t)half));
    return value;
}

static inline __attribute__((unused)) uint16_t hone_to_half(float value)
{
    uint32_t half;
    __asm__("vcvtps2ph $0, %1, %0" : "=x"(half) : "x"(value));
    return (uint16_t)half;
}
#else
static inline __attribute__((unused)) float hone_from_half(uint16_t half)
{
    const uint32_t magnitude = half & 0x7fffu;
    uint32_t bits = (magnitude << 13) + (magnitude >= 0x7c00u ? 0x70000000u : 0x38000000u);
    float value;
    if (magnitude < 0x400u) {
        value = (float)magnitude * (1.0f / 16777216.0f);
        __builtin_memcpy(&bits, &value, 4);
    }
    bits |= (uint32_t)(half & 0x8000u) << 16;
    __builtin_memcpy(&value, &bits, 4);
    return value;
}

static inline __attribute__((unused)) uint16_t hone_to_half(float value)
{
    uint32_t bits, magnitude, half;
    __builtin_memcpy(&bits, &value, 4);
    magnitude = bits & 0x7fffffffu;
    if (magnitude >= 0x47800000u) {
        half = magnitude > 0x7f800000u ? 0x7e00u : 0x7c00u;
    } else if (magnitude >= 0x38800000u) {
        half = (magnitude - 0x38000000u + 0xfffu + (magnitude >> 13 & 1u)) >> 13;
    } else {
        /* Beside 0.5, a float's last bit is worth the least denormal half. */
        value = __builtin_fabsf(value) + 0.5f;
        __builtin_memcpy(&half, &value, 4);
        half -= 0x3f000000u;
    }
    return (uint16_t)(half | (bits >> 16 & 0x8000u));
}
#endif
#endif
]]
