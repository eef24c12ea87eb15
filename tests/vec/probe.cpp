// Applies one primitive of the vector layer, named by a string, to arrays of whole vectors.
// Compiled once for each back end; test_vec.py holds the definitions that it must meet.
#include <cstring>

#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {
namespace {

struct Request {
  const char* primitive;
  const char* inputs[3];
  char* output;
  size_t count;  // Elements: a multiple of the lanes, but for the partial loads and stores.
  int argument;
};

// Calls step(a, b, c, output) for each vector, if `name` is the one that was asked for.
template <class V, class Step>
PYOPS_NOINLINE bool each_vector(const Request& request, const char* name, Step step) {
  if (std::strcmp(request.primitive, name) != 0) return false;
  char* output = request.output;
  for (size_t at = 0; at < request.count * sizeof(Lane<V>); at += sizeof(V)) {
    const auto result = step(V::load(request.inputs[0] + at), V::load(request.inputs[1] + at),
                             V::load(request.inputs[2] + at));
    if constexpr (std::is_arithmetic_v<decltype(result)>) {
      store_scalar(output, result);
    } else {
      result.store(output);
    }
    output += sizeof result;
  }
  return true;
}

#define PROBE(name, ...)                                                                     \
  if (each_vector<V>(request, name,                                                          \
                     [&]([[maybe_unused]] V a, [[maybe_unused]] V b, [[maybe_unused]] V c) { \
                       return __VA_ARGS__;                                                   \
                     }))                                                                     \
  return true

template <class V>
bool arithmetic(const Request& request) {
  PROBE("copy", a);
  PROBE("add", a + b);
  PROBE("subtract", a - b);
  PROBE("multiply", a * b);
  PROBE("negative", -a);
  PROBE("abs", abs(a));
  PROBE("and", a & b);
  PROBE("or", a | b);
  PROBE("xor", a ^ b);
  PROBE("not", ~a);
  PROBE("lesser", lesser(a, b));
  PROBE("greater", greater(a, b));
  PROBE("minimum", minimum(a, b));
  PROBE("maximum", maximum(a, b));
  PROBE("clamp", clamp(a, b, c));
  if constexpr (kIsFloat<Lane<V>>) {
    PROBE("divide", a / b);
    PROBE("sqrt", sqrt(a));
    PROBE("fma", fma(a, b, c));
    PROBE("floor", floor(a));
    PROBE("ceil", ceil(a));
    PROBE("trunc", trunc(a));
    PROBE("rint", rint(a));
  } else {
    PROBE("<<", a << request.argument);
    PROBE(">>", a >> request.argument);
    PROBE("<< each", a << b);
    PROBE(">> each", a >> b);
    PROBE("saturating_add", saturating_add(a, b));
    PROBE("saturating_subtract", saturating_subtract(a, b));
  }
  return false;
}

template <class V>
bool masks(const Request& request) {
  PROBE("==", mask_bits(a == b));
  PROBE("!=", mask_bits(a != b));
  PROBE("<", mask_bits(a < b));
  PROBE("<=", mask_bits(a <= b));
  PROBE(">", mask_bits(a > b));
  PROBE(">=", mask_bits(a >= b));
  PROBE("mask logic", mask_bits((((a < b) & (b < c)) | (a == c)) ^ ~(b == c)));
  PROBE("any zero", any(a == 0));
  PROBE("all zero", all(a == 0));
  PROBE("select", select(a < b, c, a));
  PROBE("keep", keep(a < b, c));
  return false;
}

template <class V>
bool shuffles(const Request& request) {
  PROBE("broadcast last", V(a[V::kLanes - 1]));
  PROBE("iota", iota<V>());
  PROBE("interleave", interleave(a, b));
  PROBE("deinterleave", deinterleave(Pair<V>(a, b)));
  PROBE("reverse", reverse(a));
  PROBE("slide 1", slide<1>(a, b));
  PROBE("slide all but 1", slide<V::kLanes - 1>(a, b));
  PROBE("fold maximum", fold(a, [](auto x, auto y) { return maximum(x, y); }));
  PROBE("fold add", fold(a, [](auto x, auto y) { return x + y; }));
  return false;
}

template <class V>
bool conversions(const Request& request) {
  using T = Lane<V>;
  PROBE("bit_cast", bit_cast<uint8_t>(a));
  if constexpr (sizeof(T) < 8) PROBE("widen", widen(a));
  if constexpr (sizeof(T) > (kIsFloat<T> ? 4 : 1)) PROBE("narrow", narrow(Pair<V>(a, b)));
  if constexpr (kIsFloat<T>) {
    PROBE("to signed", convert<Signed<T>>(a));
    PROBE("to unsigned", convert<Unsigned<T>>(a));
  } else if constexpr (sizeof(T) >= 4) {
    PROBE("to float", convert<Resized<float, sizeof(T)>>(a));
  }
  if constexpr (std::is_same_v<T, uint16_t>) {
    PROBE("from_half", from_half(a));
    PROBE("from_bfloat16", from_bfloat16(a));
  } else if constexpr (std::is_same_v<T, float>) {
    PROBE("to_half", to_half(Pair<V>(a, b)));
    PROBE("to_bfloat16", to_bfloat16(Pair<V>(a, b)));
  }
  return false;
}

// Entry (i, j) is 16 i + j.
template <class T, int kCount, int kColumns>
struct Numbers {
  T at[kCount][kColumns] = {};

  constexpr Numbers() {
    for (int i = 0; i < kCount; ++i) {
      for (int j = 0; j < kColumns; ++j) at[i][j] = 16 * i + j;
    }
  }
};
template <class T, int kCount, int kColumns>
struct Table {
  static constexpr Numbers<T, kCount, kColumns> kNumbers = {};
  static constexpr const auto& kRows = kNumbers.at;
};

// `argument` is the count of rows. The indices are the bits of `a`.
template <class V, int kCount>
bool table(const Request& request) {
  using Narrow = TableRows<Table<Lane<V>, kCount, 5>, V>;
  using Wide = TableRows<Table<Lane<V>, kCount, 16>, V, 9>;
  using U = Unsigned<Lane<V>>;
  if (request.argument != kCount) return false;
  const auto all_four = [](Entries<V, 4> x) { return Repeated<V, 4>({x[0], x[1]}, {x[2], x[3]}); };
  PROBE("columns 1 to 4", all_four(Narrow(bit_cast<U>(a)).template columns<1, 4>()));
  PROBE("polynomials from 4", all_four(Wide(bit_cast<U>(a)).template polynomials<4>(b)));
  return false;
}

template <class V>
bool exponents_and_tables(const Request& request) {
  if constexpr (kIsFloat<Lane<V>>) {
    PROBE("scale_normal", scale_normal(a, b + kRounder<V>));
    PROBE("scale_normal by eighths", scale_normal<3>(a, b + kRounder<V, 3>));
    PROBE("parts from 3/4",
          Pair<V>(mantissa<From::kThreeQuarters>(a), exponent<From::kThreeQuarters>(a)));
    PROBE("parts from root 1/2",
          Pair<V>(mantissa<From::kRootHalf>(a), exponent<From::kRootHalf>(a)));
    return table<V, 8>(request) || table<V, 16>(request) || table<V, 32>(request) ||
           table<V, 64>(request) || table<V, 100>(request);
  }
  return false;
}

#undef PROBE

bool asks(const Request& request, const char* verb, const char* element) {
  const size_t length = std::strlen(verb);
  return std::strncmp(request.primitive, verb, length) == 0 &&
         std::strcmp(request.primitive + length, element) == 0;
}

// One vector, between lanes of V and elements of type S in memory. inputs[1] holds the fill.
template <class V, class S>
bool memory_as(const Request& request, const char* element) {
  if constexpr (sizeof(S) <= sizeof(Lane<V>)) {
    const S* from = reinterpret_cast<const S*>(request.inputs[0]);
    if (asks(request, "load ", element)) return load_as<V>(from).store(request.output), true;
    if (asks(request, "load part ", element)) {
      const S fill = load_scalar<S>(request.inputs[1]);
      return load_partial_as<V>(from, request.count, fill).store(request.output), true;
    }
    if constexpr (kIsShortFloat<S> ? sizeof(Lane<V>) == 4 : kIsFloat<S> == kIsFloat<Lane<V>>) {
      S* to = reinterpret_cast<S*>(request.output);
      if (asks(request, "store ", element)) return store_as(to, V::load(from)), true;
      if (asks(request, "store part ", element)) {
        return store_partial_as(to, request.count, V::load(from)), true;
      }
    }
  }
  return false;
}

template <class V>
bool memory(const Request& request) {
  if (memory_as<V, Lane<V>>(request, "lanes")) return true;
  if constexpr (kIsFloat<Lane<V>>) {
    return memory_as<V, Half>(request, "float16") || memory_as<V, BFloat16>(request, "bfloat16") ||
           memory_as<V, float>(request, "float32") || memory_as<V, uint8_t>(request, "uint8") ||
           memory_as<V, int16_t>(request, "int16") || memory_as<V, int32_t>(request, "int32");
  } else if constexpr (std::is_signed_v<Lane<V>> && sizeof(Lane<V>) > 1) {
    return memory_as<V, int8_t>(request, "int8") || memory_as<V, uint8_t>(request, "uint8") ||
           memory_as<V, uint16_t>(request, "uint16");
  }
  return false;
}

template <class T>
bool probe(const Request& request) {
  using V = Vec<T>;
  return arithmetic<V>(request) || masks<V>(request) || shuffles<V>(request) ||
         conversions<V>(request) || exponents_and_tables<V>(request) || memory<V>(request);
}

}  // namespace

#define PYOPS_JOIN(a, b) a##b
#define PYOPS_EXPORTED(name, backend) PYOPS_JOIN(name, backend)

extern "C"
    __attribute__((visibility("default"))) size_t PYOPS_EXPORTED(vector_bytes_, PYOPS_BACKEND)() {
  return sizeof(Vec<float>);
}

// `type` is NumPy's character code. Returns whether the primitive exists for that type.
extern "C" __attribute__((visibility("default"))) bool PYOPS_EXPORTED(probe_, PYOPS_BACKEND)(
    const char* primitive, char type, const char* a, const char* b, const char* c, char* output,
    size_t count, int argument) {
  const Request request = {primitive, {a, b, c}, output, count, argument};
  // clang-format off
  switch (type) {
    case 'b': return probe<int8_t>(request);
    case 'B': return probe<uint8_t>(request);
    case 'h': return probe<int16_t>(request);
    case 'H': return probe<uint16_t>(request);
    case 'i': return probe<int32_t>(request);
    case 'I': return probe<uint32_t>(request);
    case 'l': return probe<int64_t>(request);
    case 'L': return probe<uint64_t>(request);
    case 'f': return probe<float>(request);
    case 'd': return probe<double>(request);
    default: return false;
  }
  // clang-format on
}

}  // namespace pyops::PYOPS_BACKEND
