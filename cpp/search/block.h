#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "search/gallery.h"
#include "search/kernel.h"

namespace cvpattern::search {

inline void prefetch(const Descriptor* descriptor) {
  __builtin_prefetch(descriptor->data());
  __builtin_prefetch(descriptor->data() + 64);
  __builtin_prefetch(&descriptor->back());
}

// Up to kTileColumns descriptors, packed for the kernel. One thread's scratch space.
class Block {
 public:
  explicit Block(const Kernel& kernel = active_kernel()) : kernel_(kernel), memory_(new Memory) {}

  // Replaces the content. `numbers`, from 1 to kTileColumns of them, must outlive the scans.
  void load(const Gallery& gallery, Span<Number> numbers);

  // Calls on_hit(i, number, squared distance) for the hits of row_at(i), for each i below `count`.
  // Rows are drawn a tile at a time, so their limits may follow the hits. See Kernel for `keep`.
  template <class RowAt, class OnHit>
  void scan(std::size_t count, int keep, RowAt&& row_at, OnHit&& on_hit) {
    Tile& tile = memory_->tile;
    for (std::size_t first = 0; first < count; first += kTileRows) {
      Row rows[kTileRows];
      const int used = static_cast<int>(std::min<std::size_t>(kTileRows, count - first));
      for (int i = 0; i < used; ++i) rows[i] = row_at(first + i);
      std::fill(rows + used, rows + kTileRows, Row{rows[0].descriptor, kNoGroup, -1});
      const int hits = kernel_.scan(rows, memory_->panels, panel_count_, keep, tile);
      for (int i = 0; i < hits; ++i) {
        const auto hit = static_cast<unsigned>(tile.hits[i]);
        on_hit(first + hit / kTileColumns, numbers_[hit % kTileColumns], tile.distances[hit]);
      }
    }
  }

 private:
  struct Memory {
    Panel panels[kTileColumns / kLanes];
    Tile tile;
  };

  Kernel kernel_;
  std::unique_ptr<Memory> memory_;
  Span<Number> numbers_;
  int panel_count_ = 0;
};

}  // namespace cvpattern::search
