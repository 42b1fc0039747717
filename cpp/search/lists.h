#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "common/span.h"

namespace cvpattern::search {

// Many lists of integers in one array.
struct Lists {
  std::vector<std::size_t> starts{0};
  std::vector<std::int32_t> members;

  std::size_t size() const { return starts.size() - 1; }
  Span<std::int32_t> operator[](std::size_t list) const {
    return {members.data() + starts[list], starts[list + 1] - starts[list]};
  }
};

// A stable counting sort. `visit(add)` is run twice, and calls add(list, member) for each member.
template <class Visit>
Lists make_lists(std::size_t count, Visit&& visit) {
  Lists lists;
  lists.starts.assign(count + 2, 0);
  visit([&](std::size_t list, std::int32_t) { ++lists.starts[list + 2]; });
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  lists.members.resize(lists.starts.back());
  visit([&](std::size_t list, std::int32_t member) {
    lists.members[lists.starts[list + 1]++] = member;
  });
  lists.starts.pop_back();
  return lists;
}

// For each label below `count`, the indices that have it.
inline Lists lists_by_label(std::size_t count, Span<std::int32_t> labels) {
  return make_lists(count, [&](auto add) {
    for (std::size_t i = 0; i < labels.size(); ++i) add(labels[i], i);
  });
}

// One list of 0..count-1.
inline Lists single_list(std::size_t count) {
  Lists lists{{0, count}, std::vector<std::int32_t>(count)};
  std::iota(lists.members.begin(), lists.members.end(), 0);
  return lists;
}

}  // namespace cvpattern::search
