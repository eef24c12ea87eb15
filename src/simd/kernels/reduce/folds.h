// The kernels that every commutative reduction has in common. A fold F gives:
//
//   Source                            the type of the elements in memory
//   V, Part                           a vector of elements, and of partial results
//   lift(V), combine(Part, Part)
//   load(state, where), store(state, where, Part)
//   row(data, count)                  the result for a whole row, in lane 0, for `along`
#pragma once

#include "kernels/reduce/reduce.h"
#include "kernels/rows.h"

namespace pyops::PYOPS_BACKEND {

using namespace pyops::reduce;

// One element of a state, in every lane.
template <class V>
struct OneLane {
  int64_t at;

  PYOPS_INLINE V load(const char* row) const {
    return load_scalar<Lane<V>>(row + at * sizeof(Lane<V>));
  }
  PYOPS_INLINE void store(char* row, V x) const { store_scalar(row + at * sizeof(Lane<V>), x[0]); }
};

// Folds the lanes by halves down to kLeft, and leaves copies of those in all the others.
template <class F, int kLeft = 1, int kCount = F::V::kLanes / 2>
PYOPS_INLINE typename F::Part fold_lanes(typename F::Part part) {
  if constexpr (kCount < kLeft) {
    return part;
  } else {
    return fold_lanes<F, kLeft, kCount / 2>(F::combine(part, swap_lanes<kCount>(part)));
  }
}

// A tile's row pointers, where stores cannot alias them.
struct TileRows {
  const char* rows[kTileRows] = {};
  int64_t height;

  explicit PYOPS_INLINE TileRows(Tile tile) : height(tile.height) {
    for (int i = 0; i < kTileRows; ++i) {
      if (i == height) break;
      rows[i] = tile.rows[i];
    }
  }

  // Rows kFirst, kFirst + kStep, ..., folded by halves.
  template <int kFirst = 0, int kStep = 1, class F, class Where>
  PYOPS_INLINE typename F::Part fold(const F& f, Where where) const {
    if constexpr (kFirst + kStep >= kTileRows) {
      return f.lift(where.template load<typename F::Source>(rows[kFirst]));
    } else {
      const typename F::Part even = fold<kFirst, 2 * kStep>(f, where);
      if (!PYOPS_LIKELY(kFirst + kStep < height)) return even;
      return F::combine(even, fold<kFirst + kStep, 2 * kStep>(f, where));
    }
  }
};

template <class F>
struct FoldKernels {
  using V = typename F::V;
  using Part = typename F::Part;

  static void along(Tile tile, State state, const Step& step) {
    const F f(step.order);
    for (int64_t i = 0; i < tile.height; ++i) {
      Part part = f.row(tile.rows[i], tile.width);
      if (!step.fresh) part = F::combine(F::load(state, OneLane<V>{i}), part);
      F::store(state, OneLane<V>{i}, part);
    }
  }

  static void across(Tile tile, State state, const Step& step) {
    const F f(step.order);
    const TileRows rows(tile);
    const bool fresh = step.fresh;
    for_each_vector<V>(tile.width, [&](auto where) PYOPS_INLINE_BODY {
      const Part part = rows.fold(f, where);
      F::store(state, where, fresh ? part : F::combine(F::load(state, where), part));
    });
  }

  static void merge(State into, State from, int64_t count, const Order&) {
    for_each_vector<V>(count, [&](auto where) PYOPS_INLINE_BODY {
      F::store(into, where, F::combine(F::load(into, where), F::load(from, where)));
    });
  }

  static constexpr Reducer kReducer = {along, across, merge};
};

// The part of a fold whose partial result is one vector.
template <class T>
struct SingleState {
  using Source = T;
  using V = Reg<T>;
  using Part = V;

  template <class Where>
  static PYOPS_INLINE V load(State state, Where where) {
    return where.load(state.value);
  }
  template <class Where>
  static PYOPS_INLINE void store(State state, Where where, V part) {
    where.store(state.value, part);
  }
};

}  // namespace pyops::PYOPS_BACKEND
