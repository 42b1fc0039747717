#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "common/compiler.h"
#include "search/descriptor_set.h"
#include "search/kernel.h"

namespace cvpattern::search {

inline void prefetch(const Descriptor* descriptor) {
  prefetch_line(descriptor->data());
  prefetch_line(descriptor->data() + 64);
  prefetch_line(&descriptor->back());
}

// Up to kTileColumns descriptors, packed for the kernel. One thread's scratch space.
class Block {
 public:
  explicit Block(const Kernel& kernel = active_kernel()) : kernel_(kernel), memory_(new Memory) {}

  // Replaces the content. `numbers`, from 1 to kTileColumns of them, must outlive the scans.
  void load(const DescriptorSet& set, Span<Number> numbers);

  // Calls on_hit(i, number, squared distance) for the hits of row_at(i), for each i below `count`.
  template <class RowAt, class OnHit>
  void find_all(std::size_t count, RowAt&& row_at, OnHit&& on_hit) {
    const Tile& tile = memory_->tile;
    for (std::size_t first = 0; first < count; first += kTileRows) {
      for (int i = 0, hits = scan(first, count, 0, row_at); i < hits; ++i) {
        const auto hit = static_cast<unsigned>(tile.hits[i]);
        on_hit(first + hit / kTileColumns, numbers_[hit % kTileColumns], tile.distances[hit]);
      }
    }
  }

  // Inserts the hits of row_at(i) into list_at(i), which holds the k least keys in order.
  template <class RowAt, class ListAt>
  void find_nearest(std::size_t count, int k, RowAt&& row_at, ListAt&& list_at) {
    for (std::size_t first = 0; first < count; first += kTileRows) {
      const int hits = scan(first, count, k, row_at);
      Key* lists[kTileRows];
      for (int i = 0; i < kTileRows; ++i) lists[i] = list_at(std::min(first + i, count - 1));
      kernel_.insert(memory_->tile, hits, numbers_.data(), lists, k);
    }
  }

 private:
  template <class RowAt>
  int scan(std::size_t first, std::size_t count, int keep, RowAt& row_at) {
    Row rows[kTileRows];
    for (int i = 0; i < kTileRows; ++i) {
      rows[i] = first + i < count ? row_at(first + i) : Row{rows[0].descriptor, kNoGroup, -1};
    }
    return kernel_.scan(rows, memory_->panels, panel_count_, keep, memory_->tile);
  }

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
