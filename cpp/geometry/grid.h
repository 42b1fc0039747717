// Square cells over an image, and sets of them.
#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

#include "geometry/transform.h"

namespace cvpattern {

// Cells are numbered row by row.
struct Grid {
  int columns = 0, rows = 0;
  float side = 1;  // of a cell, in pixels

  Grid() = default;
  Grid(int width, int height, int cell_side)
      : columns((width + cell_side - 1) / cell_side),
        rows((height + cell_side - 1) / cell_side),
        side(cell_side) {}

  int size() const { return columns * rows; }
  // -1 outside the grid.
  int cell(Point p) const {
    const float x = (p.x + 0.5F) / side, y = (p.y + 0.5F) / side;
    if (!(x >= 0 && y >= 0 && x < columns && y < rows)) return -1;
    return static_cast<int>(y) * columns + static_cast<int>(x);
  }
  Point centre(int cell) const {
    const int column = cell % columns, row = cell / columns;
    return {(column + 0.5F) * side - 0.5F, (row + 0.5F) * side - 0.5F};
  }
  // Visits the cells at most `reach` rows and columns from `cell`, itself included.
  template <class Visit>
  void around(int cell, int reach, const Visit& visit) const {
    const int column = cell % columns, row = cell / columns;
    for (int y = std::max(row - reach, 0); y <= std::min(row + reach, rows - 1); ++y) {
      for (int x = std::max(column - reach, 0); x <= std::min(column + reach, columns - 1); ++x) {
        visit(y * columns + x);
      }
    }
  }
};

// A part of an image: the ascending numbers of its cells in region_grid().
using Region = std::vector<int>;

inline constexpr int kRegionCell = 8;
inline Grid region_grid(int width, int height) { return {width, height, kRegionCell}; }

// From cells in any order, where -1 stands for none.
inline Region make_region(std::vector<int> cells) {
  std::sort(cells.begin(), cells.end());
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  if (!cells.empty() && cells.front() < 0) cells.erase(cells.begin());
  return cells;
}

inline bool holds(const Region& region, int cell) {
  return std::binary_search(region.begin(), region.end(), cell);
}

inline Region united(const Region& a, const Region& b) {
  Region both;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
  return both;
}

// The share of `part` that lies in `whole`.
inline float share_in(const Region& part, const Region& whole) {
  int shared = 0;
  for (auto p = part.begin(), w = whole.begin(); p != part.end() && w != whole.end();) {
    const int left = *p, right = *w;
    shared += left == right;
    p += left <= right;
    w += right <= left;
  }
  return part.empty() ? 0 : static_cast<float>(shared) / part.size();
}

// With every cell within `reach` rows and columns.
inline Region widened(const Region& region, const Grid& grid, int reach) {
  std::vector<char> inside(grid.size());
  for (const int cell : region) grid.around(cell, reach, [&](int near) { inside[near] = 1; });
  Region wider;
  for (int cell = 0; cell < grid.size(); ++cell) {
    if (inside[cell]) wider.push_back(cell);
  }
  return wider;
}

}  // namespace cvpattern
