#include "layout/lines.h"

#include <algorithm>
#include <cmath>

#include "common/disjoint_sets.h"
#include "common/quantile.h"

namespace cvpattern {
namespace {

float right(const Mark& m) { return m.left + m.width; }
float foot(const Mark& m) { return m.top + m.height; }

bool may_be_letter(const Mark& m, const LineOptions& options) {
  return m.height >= options.min_height && m.crossings <= options.max_crossings &&
         m.width <= options.max_width * m.height;
}

// `m` starts no further right than `n`.
bool are_neighbours(const Mark& m, const Mark& n, const LineOptions& options) {
  const auto [low, high] = std::minmax(m.height, n.height);
  return high <= options.max_ratio * low &&
         std::min(foot(m), foot(n)) - std::max(m.top, n.top) >= options.min_overlap * low &&
         n.left - right(m) <= options.max_gap * high;
}

using Rows = std::vector<std::vector<int>>;

// Joins neighbours, and notes which marks are level with one. `order` runs from left to right.
Rows chain(Span<Mark> marks, const std::vector<int>& order, const LineOptions& options,
           std::vector<bool>& level) {
  DisjointSets joined(marks.size());
  level.assign(marks.size(), false);
  for (auto i = order.begin(); i != order.end(); ++i) {
    const Mark& m = marks[*i];
    const float reach = right(m) + options.max_gap * options.max_ratio * m.height;
    for (auto j = i + 1; j != order.end() && marks[*j].left <= reach; ++j) {
      const Mark& n = marks[*j];
      if (!are_neighbours(m, n, options)) continue;
      joined.join(*i, *j);
      if (std::abs(foot(m) - foot(n)) <=
          std::max(options.baseline * std::min(m.height, n.height), 1.F))
        level[*i] = level[*j] = true;
    }
  }
  Rows rows(marks.size());
  for (const int i : order) rows[joined.find(i)].push_back(i);
  rows.erase(std::remove(rows.begin(), rows.end(), std::vector<int>{}), rows.end());
  return rows;
}

bool is_line(Span<Mark> marks, const std::vector<int>& row, const std::vector<bool>& level,
             const LineOptions& options) {
  float on_baseline = 0, letters = 0, width = 0, crossings = 0, height = 0, end = 0;
  for (const int i : row) {
    const Mark& m = marks[i];
    on_baseline += static_cast<float>(level[i]);
    letters += std::max(m.width / m.height, 1.F);
    width += m.width;
    crossings += m.crossings * m.width;
    height += m.height / row.size();
    end = std::max(end, right(m));
  }
  const float length = end - marks[row.front()].left;
  return on_baseline >= options.min_level * row.size() && letters >= options.min_letters &&
         length >= options.min_length * height && width <= options.max_piled * length &&
         crossings >= options.min_crossings * width;
}

}  // namespace

std::vector<int> find_lines(Span<Mark> marks, const LineOptions& options) {
  std::vector<int> order;
  for (int i = 0; i < static_cast<int>(marks.size()); ++i) {
    if (may_be_letter(marks[i], options)) order.push_back(i);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](int i, int j) { return marks[i].left < marks[j].left; });
  // Heights drift from one neighbour to the next, up to an initial or to letters that touch those
  // of the next line. Such marks would tie lines together, so the rows are made again without them.
  std::vector<bool> level, misfit(marks.size());
  for (const std::vector<int>& row : chain(marks, order, options, level)) {
    std::vector<float> heights;
    heights.reserve(row.size());
    for (const int i : row) heights.push_back(marks[i].height);
    const float most = options.max_ratio * quantile(heights, 0.5);
    for (const int i : row) misfit[i] = marks[i].height > most;
  }
  order.erase(std::remove_if(order.begin(), order.end(), [&](int i) { return misfit[i]; }),
              order.end());
  std::vector<int> lines(marks.size(), -1);
  for (const std::vector<int>& row : chain(marks, order, options, level)) {
    if (!is_line(marks, row, level, options)) continue;
    for (const int i : row) lines[i] = row.front();
  }
  return lines;
}

}  // namespace cvpattern
