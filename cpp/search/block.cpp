#include "search/block.h"

namespace cvpattern::search {

void Block::load(const DescriptorSet& set, Span<Number> numbers) {
  const int count = static_cast<int>(numbers.size());
  numbers_ = numbers;
  panel_count_ = (count + kLanes - 1) / kLanes;
  const Descriptor* columns[kTileColumns];
  for (int i = 0; i < panel_count_ * kLanes; ++i) {
    const DescriptorSet::Entry entry = set[numbers[std::min(i, count - 1)]];
    columns[i] = entry.descriptor;
    memory_->panels[i / kLanes].groups[i % kLanes] = entry.image;
    prefetch(entry.descriptor);
  }
  for (int p = 0; p < panel_count_; ++p) kernel_.pack(columns + p * kLanes, memory_->panels[p]);
  for (int i = count; i < panel_count_ * kLanes; ++i) {
    memory_->panels[i / kLanes].terms[i % kLanes] = kPaddingTerm;
  }
}

}  // namespace cvpattern::search
