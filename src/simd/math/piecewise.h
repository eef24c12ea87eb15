// Piecewise polynomials, from the tables that tools/fit/pieces.py makes.
//
// x + kOffset, rounded to kBits bits after its leading one, is the centre of x's piece, and those
// bits and the exponent's last ones are the number of its row. So pieces grow with x + kOffset,
// and a large offset makes them all alike. With t = x - centre, which is exact, a row holds
//   c0, c0_tail, c1, q0, q1, ...   for   c0 + c0_tail + t (c1 + q0 + t (q1 + ...)).
#pragma once

#include "math/polynomial.h"

namespace pyops::PYOPS_BACKEND {

// The value is c0 + c1 t + rest, where the rest is small.
template <class V>
struct PieceValue {
  V t, c0, c1, rest;

  PYOPS_INLINE V value() const { return c0 + fma(t, c1, rest); }

  // For a function whose c1 t can be larger than its value.
  PYOPS_INLINE HeadTail<V> precise() const {
    const V head = c0 + t * c1;
    return {head, fma(t, c1, c0 - head) + rest};
  }
};

template <int kFirst, int kEnd, class R, class V>
PYOPS_INLINE V row_horner(const R& rows, V t) {
  if constexpr (kFirst + 1 == kEnd) {
    return rows.template columns<kFirst, 1>()[0];
  } else {
    const V higher = row_horner<kFirst + 1, kEnd>(rows, t);
    return fma(higher, t, rows.template columns<kFirst, 1>()[0]);
  }
}

// The piece that `key` selects, at `from_centre(the rounded key)`.
template <class Table, class V, class FromCentre>
PYOPS_INLINE PieceValue<V> piece_of(V key, FromCentre from_centre) {
  using U = Unsigned<Lane<V>>;
  constexpr int kLowBit = kFractionBits<V> - Table::kBits;
  // A tie goes to the centre nearer x = 0. From the other, t could be too large to be exact.
  const Bits<V> nearest = bits_of(key) + ((U(1) << (kLowBit - 1)) - !Table::kNegative);
  const TableRows<Table, V, kLowBit> rows(nearest);
  const V t = from_centre(from_bits<V>(nearest & U(-1) << kLowBit));
  V higher;
  if constexpr (kIsDouble<V>) {
    const V square = t * t;
    const Entries<V, 4> q = rows.template polynomials<4>(square * square);
    higher = fma(fma(q[3], t, q[2]), square, fma(q[1], t, q[0]));
  } else {
    higher = row_horner<4, kColumnsOf<Table>>(rows, t);
  }
  const Entries<V, 4> c = rows.template columns<0, 4>();
  return {t, c[0], c[2], fma(fma(higher, t, c[3]), t, c[1])};
}

template <class ForFloat, class ForDouble, class V>
PYOPS_INLINE PieceValue<V> piece_at(V x) {
  using Table = ByType<V, ForFloat, ForDouble>;
  return piece_of<Table>(x + Table::kOffset,
                         [&](V key) PYOPS_INLINE_BODY { return x - (key - Table::kOffset); });
}

// At x + shift, which need not be exact, in a table with no offset.
template <class ForFloat, class ForDouble, class V>
PYOPS_INLINE PieceValue<V> shifted_piece(V x, V shift) {
  return piece_of<ByType<V, ForFloat, ForDouble>>(
      x + shift, [&](V key) PYOPS_INLINE_BODY { return x - (key - shift); });
}

}  // namespace pyops::PYOPS_BACKEND
