#include "search/block.h"

#include <utility>

namespace cvpattern::search {

bool Block::pack() {
  const int count = static_cast<int>(std::exchange(gathered_, 0));
  panel_count_ = (count + kLanes - 1) / kLanes;
  Memory& memory = *memory_;
  for (int i = count; i < panel_count_ * kLanes; ++i) {
    memory.columns[i] = memory.columns[0];
    memory.panels[i / kLanes].groups[i % kLanes] = kNoGroup;
  }
  for (int p = 0; p < panel_count_; ++p)
    kernel_.pack(memory.columns + p * kLanes, memory.panels[p]);
  for (int i = count; i < panel_count_ * kLanes; ++i) {
    memory.panels[i / kLanes].terms[i % kLanes] = kPaddingTerm;
  }
  return count > 0;
}

void Block::load(const DescriptorSet& set, Span<Number> numbers) {
  for (const Number number : numbers) {
    const DescriptorSet::Entry entry = set[number];
    prefetch(entry.descriptor);
    add(entry.descriptor, entry.image, number);
  }
  pack();
}

}  // namespace cvpattern::search
