// Scratch memory that is kept for the next pass, so that a time loop touches no fresh pages.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "core/rounding.h"
#include "vec/sizes.h"

namespace pyops::fuse {

// As Scratch<char>, for one `reserve`, and aligned for any vector.
class Reused {
 public:
  static constexpr int64_t kAlignment = kMaxVectorBytes;

  Reused() {}
  Reused(const Reused&) = delete;
  ~Reused() {
    if (!block_) return;
    for (std::atomic<Block*>& place : kept_) {
      Block* empty = nullptr;
      if (block_->bytes <= kMostKept && place.compare_exchange_strong(empty, block_)) return;
    }
    std::free(block_);
  }

  [[nodiscard]] bool reserve(int64_t bytes) {
    for (std::atomic<Block*>& place : kept_) {
      if (place.load(std::memory_order_relaxed) && (block_ = place.exchange(nullptr))) break;
    }
    if (block_ && block_->bytes >= bytes) return true;
    std::free(block_);
    bytes = round_up(bytes, kAlignment);
    block_ = static_cast<Block*>(std::aligned_alloc(kAlignment, sizeof(Block) + bytes));
    if (block_) block_->bytes = bytes;
    return block_;
  }
  char* get() const { return reinterpret_cast<char*>(block_ + 1); }

 private:
  static constexpr int64_t kMostKept = 2 << 20;

  struct alignas(kAlignment) Block {
    int64_t bytes;  // that follow it
  };

  static inline std::atomic<Block*> kept_[16];
  Block* block_ = nullptr;
};

}  // namespace pyops::fuse
