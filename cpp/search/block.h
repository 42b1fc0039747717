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

  // Gathers a column for the next pack(). Returns whether there is no room for another.
  bool add(const Descriptor* descriptor, std::int32_t group, Number number) {
    memory_->columns[gathered_] = descriptor;
    memory_->numbers[gathered_] = number;
    memory_->panels[gathered_ / kLanes].groups[gathered_ % kLanes] = group;
    return ++gathered_ == kTileColumns;
  }

  // Makes the gathered columns the content, until the next add(). Returns whether there are any.
  bool pack();

  // Replaces the content with from 1 to kTileColumns features of the set.
  void load(const DescriptorSet& set, Span<Number> numbers);

  // Calls on_hit(i, number, squared distance) for the hits of row_at(i), for each i below `count`.
  template <class RowAt, class OnHit>
  void find_all(std::size_t count, RowAt&& row_at, OnHit&& on_hit) {
    const Tile& tile = memory_->tile;
    for (std::size_t first = 0; first < count; first += kTileRows) {
      for (int i = 0, hits = scan(first, count, 0, row_at); i < hits; ++i) {
        const auto hit = static_cast<unsigned>(tile.hits[i]);
        on_hit(first + hit / kTileColumns, memory_->numbers[hit % kTileColumns],
               tile.distances[hit]);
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
      kernel_.insert(memory_->tile, hits, memory_->numbers, lists, k);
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
    const Descriptor* columns[kTileColumns];
    Number numbers[kTileColumns];
  };

  Kernel kernel_;
  std::unique_ptr<Memory> memory_;
  unsigned gathered_ = 0;
  int panel_count_ = 0;
};

}  // namespace cvpattern::search
