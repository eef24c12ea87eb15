// Looking up a row of a constant table for each lane.
//
// A Table is a type with `static constexpr T kRows[rows][columns]`, whose rows have at least 16
// bytes. An ISA permutes whole columns of a table of up to kPermutedRows<T> rows, through its own
// `permute`. Of a larger table it loads each lane's row, and transposes those. So:
//
// - 8 rows of floats cost one permute for each column, on every ISA (float32 tanh, erf, pow).
// - Up to 32 rows of doubles, or 64 of floats, are permuted on AVX-512. Elsewhere the loads are
//   about three times the work (lgamma, float64 erfinv).
// - Hundreds of rows are loaded everywhere, so the polynomial should not wait for them (erfc).
#pragma once

#include "vec/memory.h"
#include "vec/shuffle.h"

namespace pyops::PYOPS_BACKEND {

template <class V, int kCount>
struct Entries {
  V at[kCount];

  PYOPS_INLINE V operator[](int column) const { return at[column]; }
};

template <class Table>
constexpr int kColumnsOf = sizeof Table::kRows[0] / sizeof Table::kRows[0][0];

namespace lanes {

// An ISA with wider registers specialises this: a register from 16 bytes at each of some addresses.
template <int kBytes>
struct Blockwise {
  template <class T, class Address>
  static PYOPS_INLINE Reg<T> load(Address address_of_block) {
    return Reg<T>::load(address_of_block(0));
  }
};

// The reverse of Blockwise::load.
template <int kBlock = 0, class T, class Address>
PYOPS_INLINE void store_blocks(Reg<T> x, Address address_of_block) {
  typedef uint64_t Block __attribute__((vector_size(16), aligned(1), may_alias));
  const auto words = bit_cast<uint64_t>(x).raw;
  *reinterpret_cast<Block*>(address_of_block(kBlock)) =
      Block{words[2 * kBlock], words[2 * kBlock + 1]};
  if constexpr (kBlock + 1 < kRegisterBytes / 16) store_blocks<kBlock + 1>(x, address_of_block);
}

// `interleave`, within each 16 bytes.
template <class T, size_t... i>
PYOPS_INLINE Pair<Reg<T>> zip(Reg<T> a, Reg<T> b, std::index_sequence<i...>) {
  constexpr size_t n = sizeof...(i), m = 16 / sizeof(T);
  return {shuffle<(i / m * m + i % m / 2 + i % 2 * n)...>(a, b),
          shuffle<(i / m * m + (m + i % m) / 2 + i % 2 * n)...>(a, b)};
}

// Transposes the square that each 16 bytes of the registers form.
template <class T, int kCount>
PYOPS_INLINE Entries<Reg<T>, kCount> transposed(Entries<Reg<T>, kCount> x) {
  if constexpr (kCount == 2) {
    const auto both = zip(x[0], x[1], All<T>());
    return {{both.lo, both.hi}};
  } else {
    const auto even = zip(x[0], x[2], All<T>()), odd = zip(x[1], x[3], All<T>());
    const auto first = zip(even.lo, odd.lo, All<T>()), second = zip(even.hi, odd.hi, All<T>());
    return {{first.lo, first.hi, second.lo, second.hi}};
  }
}

// Lane i is f(i). Unlike a loop, this is unrolled at any level of optimisation.
template <class F, size_t... i>
PYOPS_INLINE auto each(F f, std::index_sequence<i...>) {
  return Entries<decltype(f(0)), sizeof...(i)>{{f(int(i))...}};
}
template <int kCount, class F>
PYOPS_INLINE auto each(F f) {
  return each(f, std::make_index_sequence<kCount>());
}

template <class Table, class T, int kRows, int kColumns>
struct ByColumn {
  // A short column is repeated to fill a register.
  static constexpr int kLength = kRows < Reg<T>::kLanes ? Reg<T>::kLanes : kRows;
  alignas(64) T at[kColumns][kLength] = {};

  constexpr ByColumn() {
    for (int j = 0; j < kColumns; ++j) {
      for (int i = 0; i < kLength; ++i) at[j][i] = Table::kRows[i % kRows][j];
    }
  }
};

template <class Table, class T, int kRows, int kColumns>
constexpr ByColumn<Table, T, kRows, kColumns> kByColumn = {};

}  // namespace lanes

// Each lane's row: number `index >> kLowBit`, modulo the least power of two that counts the rows.
// If that leaves numbers with no row, no lane may have one of them.
template <class Table, class V, int kLowBit = 0>
class TableRows {
  using T = Lane<V>;
  static constexpr int kRows = sizeof Table::kRows / sizeof Table::kRows[0];
  static constexpr int kColumns = kColumnsOf<Table>;
  static constexpr int kModulus = 1 << (32 - __builtin_clz(kRows - 1));
  static constexpr bool kPermutes = kRows == kModulus && kRows <= kPermutedRows<T>;
  static constexpr int kBlock = 16 / sizeof(T);

 public:
  explicit PYOPS_INLINE TableRows(Bits<V> index) {
    constexpr int kRowBytes = kColumns * sizeof(T), kShift = kLowBit - __builtin_ctz(kRowBytes);
    if constexpr (kPermutes) {
      place_ = index >> kLowBit;
    } else if constexpr (kRowBytes & (kRowBytes - 1)) {
      place_ = (index >> kLowBit & (kModulus - 1)) * kRowBytes;
    } else if constexpr (kShift < 0) {
      place_ = index << -kShift & (kModulus - 1) * kRowBytes;
    } else {
      place_ = index >> kShift & (kModulus - 1) * kRowBytes;
    }
    // From the widest registers, it is quicker to store the lanes than to extract them.
    if constexpr (!kPermutes && sizeof(V) == 64) asm("" : "+m"(place_.raw));
  }

  // kCount entries of the row, from column kFirst on.
  template <int kFirst, int kCount>
  PYOPS_INLINE Entries<V, kCount> columns() const {
    return lanes::each<kCount>([&](int j) PYOPS_INLINE_BODY { return column(kFirst + j); });
  }

  // Four polynomials in w, by Horner's rule. Number j has the coefficients in the columns
  // kFirst + j, kFirst + j + 4, and so on to the end of the row.
  template <int kFirst>
  PYOPS_INLINE Entries<V, 4> polynomials(V w) const {
    if constexpr (kFirst + 4 == kColumns) {
      return columns<kFirst, 4>();
    } else if constexpr (kPermutes || V::kLanes > 4) {
      const Entries<V, 4> rest = polynomials<kFirst + 4>(w);
      return lanes::each<4>([&](int j)
                                PYOPS_INLINE_BODY { return fma(rest[j], w, column(kFirst + j)); });
    } else if constexpr (V::kLanes > kBlock) {
      // The sums are taken along each row, so that only they need transposing.
      const auto x = along_rows<kFirst>(w);
      const auto a = lanes::zip(x[0], x[1], lanes::All<T>());
      const auto b = lanes::zip(x[2], x[3], lanes::All<T>());
      return {{shuffle<0, 1, 4, 5>(a.lo, b.lo), shuffle<0, 1, 4, 5>(a.hi, b.hi),
               shuffle<2, 3, 6, 7>(a.lo, b.lo), shuffle<2, 3, 6, 7>(a.hi, b.hi)}};
    } else if constexpr (V::kLanes == 4) {
      return lanes::transposed(along_rows<kFirst>(w));
    } else {
      const auto first = lanes::transposed(along_rows<kFirst>(w));
      const auto second = lanes::transposed(along_rows<kFirst + 2>(w));
      return {{first[0], first[1], second[0], second[1]}};
    }
  }

 private:
  PYOPS_INLINE const char* entry(int lane, int column) const {
    return reinterpret_cast<const char*>(Table::kRows[0] + column) + place_[lane];
  }

  // Neighbouring columns share their loads and shuffles, which the compiler makes once.
  PYOPS_INLINE V column(int j) const {
    if constexpr (kPermutes) {
      return permute(lanes::kByColumn<Table, T, kRows, kColumns>.at[j], place_);
    } else {
      // The last block of a row stays within the row.
      static_assert(kColumns >= kBlock);
      const int first = j - j % kBlock + kBlock <= kColumns ? j - j % kBlock : kColumns - kBlock;
      return lanes::transposed(lanes::each<kBlock>([&](int lane) PYOPS_INLINE_BODY {
        return lanes::Blockwise<sizeof(V)>::template load<T>(
            [&](int block) PYOPS_INLINE_BODY { return entry(lane + block * kBlock, first); });
      }))[j - first];
    }
  }

  template <int kColumn>
  PYOPS_INLINE V along_row(int lane, V w) const {
    if constexpr (kColumn + 4 >= kColumns) {
      return V::load(entry(lane, kColumn));
    } else {
      return fma(along_row<kColumn + 4>(lane, w), w, V::load(entry(lane, kColumn)));
    }
  }

  template <int kColumn>
  PYOPS_INLINE Entries<V, V::kLanes> along_rows(V w) const {
    return lanes::each<V::kLanes>(
        [&](int lane) PYOPS_INLINE_BODY { return along_row<kColumn>(lane, w[lane]); });
  }

  Bits<V> place_;  // The row's number for a permute, and otherwise its offset in bytes.
};

template <class Table, class V, int kLowBit>
class TableRows<Table, Pair<V>, kLowBit> {
 public:
  explicit PYOPS_INLINE TableRows(Bits<Pair<V>> index) : lo_(index.lo), hi_(index.hi) {}

  template <int kFirst, int kCount>
  PYOPS_INLINE Entries<Pair<V>, kCount> columns() const {
    return joined(lo_.template columns<kFirst, kCount>(), hi_.template columns<kFirst, kCount>());
  }

  template <int kFirst>
  PYOPS_INLINE Entries<Pair<V>, 4> polynomials(Pair<V> w) const {
    return joined(lo_.template polynomials<kFirst>(w.lo), hi_.template polynomials<kFirst>(w.hi));
  }

 private:
  template <int kCount>
  static PYOPS_INLINE Entries<Pair<V>, kCount> joined(Entries<V, kCount> a, Entries<V, kCount> b) {
    return lanes::each<kCount>([&](int j) PYOPS_INLINE_BODY { return Pair<V>(a[j], b[j]); });
  }

  TableRows<Table, V, kLowBit> lo_, hi_;
};

}  // namespace pyops::PYOPS_BACKEND
