// The primitives that AVX2 and AVX-512 spell alike, but for the prefix that PYOPS_X86 adds.
#pragma once

namespace pyops::PYOPS_BACKEND {

template <class T>
using Vec = Reg<T>;

#define PYOPS_ROUND(T, suffix, name, mode)                                         \
  PYOPS_INLINE Reg<T> name(Reg<T> x) {                                             \
    return Reg<T>::from(PYOPS_X86_ROUND(suffix)(x.raw, mode | _MM_FROUND_NO_EXC)); \
  }
#define PYOPS_FLOAT_PRIMITIVES(T, suffix)                                                      \
  PYOPS_INLINE Reg<T> fma(Reg<T> a, Reg<T> b, Reg<T> c) {                                      \
    return Reg<T>::from(PYOPS_X86(fmadd_##suffix)(a.raw, b.raw, c.raw));                       \
  }                                                                                            \
  PYOPS_INLINE Reg<T> sqrt(Reg<T> x) { return Reg<T>::from(PYOPS_X86(sqrt_##suffix)(x.raw)); } \
  PYOPS_INLINE Reg<T> lesser(Reg<T> a, Reg<T> b) {                                             \
    return Reg<T>::from(PYOPS_X86(min_##suffix)(a.raw, b.raw));                                \
  }                                                                                            \
  PYOPS_INLINE Reg<T> greater(Reg<T> a, Reg<T> b) {                                            \
    return Reg<T>::from(PYOPS_X86(max_##suffix)(a.raw, b.raw));                                \
  }                                                                                            \
  PYOPS_ROUND(T, suffix, floor, _MM_FROUND_TO_NEG_INF)                                         \
  PYOPS_ROUND(T, suffix, ceil, _MM_FROUND_TO_POS_INF)                                          \
  PYOPS_ROUND(T, suffix, trunc, _MM_FROUND_TO_ZERO)                                            \
  PYOPS_ROUND(T, suffix, rint, _MM_FROUND_TO_NEAREST_INT)
PYOPS_FLOAT_PRIMITIVES(float, ps)
PYOPS_FLOAT_PRIMITIVES(double, pd)
#undef PYOPS_FLOAT_PRIMITIVES
#undef PYOPS_ROUND

#define PYOPS_SATURATING(T, suffix)                                                  \
  PYOPS_INLINE Reg<T> saturating_add(Reg<T> a, Reg<T> b) {                           \
    return Reg<T>::from(PYOPS_X86(adds_##suffix)(integer_bits(a), integer_bits(b))); \
  }                                                                                  \
  PYOPS_INLINE Reg<T> saturating_subtract(Reg<T> a, Reg<T> b) {                      \
    return Reg<T>::from(PYOPS_X86(subs_##suffix)(integer_bits(a), integer_bits(b))); \
  }
PYOPS_SATURATING(int8_t, epi8)
PYOPS_SATURATING(uint8_t, epu8)
PYOPS_SATURATING(int16_t, epi16)
PYOPS_SATURATING(uint16_t, epu16)
#undef PYOPS_SATURATING

#define PYOPS_WIDEN(name, T, U, instruction, HalfRegister)                     \
  PYOPS_INLINE Pair<Reg<U>> name(Reg<T> x) {                                   \
    return {Reg<U>::from(PYOPS_X86(instruction)((HalfRegister)low_half(x))),   \
            Reg<U>::from(PYOPS_X86(instruction)((HalfRegister)high_half(x)))}; \
  }
PYOPS_WIDEN(widen, int8_t, int16_t, cvtepi8_epi16, decltype(low_half(x)))
PYOPS_WIDEN(widen, uint8_t, uint16_t, cvtepu8_epi16, decltype(low_half(x)))
PYOPS_WIDEN(widen, int16_t, int32_t, cvtepi16_epi32, decltype(low_half(x)))
PYOPS_WIDEN(widen, uint16_t, uint32_t, cvtepu16_epi32, decltype(low_half(x)))
PYOPS_WIDEN(widen, int32_t, int64_t, cvtepi32_epi64, decltype(low_half(x)))
PYOPS_WIDEN(widen, uint32_t, uint64_t, cvtepu32_epi64, decltype(low_half(x)))
PYOPS_WIDEN(widen, float, double, cvtps_pd, HalfOfFloats)
PYOPS_WIDEN(from_half, uint16_t, float, cvtph_ps, decltype(low_half(x)))
#undef PYOPS_WIDEN

PYOPS_INLINE Reg<int32_t> widen_quarter(Reg<int8_t> x) {
  return Reg<int32_t>::from(PYOPS_X86(cvtepi8_epi32)(low_16_bytes(x)));
}
PYOPS_INLINE Reg<uint32_t> widen_quarter(Reg<uint8_t> x) {
  return Reg<uint32_t>::from(PYOPS_X86(cvtepu8_epi32)(low_16_bytes(x)));
}

PYOPS_INLINE Reg<float> narrow(Pair<Reg<double>> x) {
  return join_halves<float>(PYOPS_X86(cvtpd_ps)(x.lo.raw), PYOPS_X86(cvtpd_ps)(x.hi.raw));
}

PYOPS_INLINE Reg<uint16_t> to_half(Pair<Reg<float>> x) {
  return join_halves<uint16_t>(PYOPS_X86(cvtps_ph)(x.lo.raw, _MM_FROUND_TO_NEAREST_INT),
                               PYOPS_X86(cvtps_ph)(x.hi.raw, _MM_FROUND_TO_NEAREST_INT));
}

PYOPS_INLINE void store_as(Half* p, Reg<float> x) {
  const auto bits = PYOPS_X86(cvtps_ph)(x.raw, _MM_FROUND_TO_NEAREST_INT);
  __builtin_memcpy(p, &bits, sizeof bits);
}

// x, in a register before any load that follows in the source. A CPU's prefetcher loses track of
// loads that are out of order, as the compiler leaves those of a tree.
template <class T>
PYOPS_INLINE Reg<T> in_turn(Reg<T> x) {
  asm volatile("" : "+v"(x.raw) : : "memory");
  return x;
}

}  // namespace pyops::PYOPS_BACKEND

#undef PYOPS_X86
#undef PYOPS_X86_ROUND
