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
  int width = 0, height = 0;  // in pixels
  float side = 1;             // of a cell, in pixels

  Grid() = default;
  Grid(int width, int height, int cell_side)
      : columns((width + cell_side - 1) / cell_side),
        rows((height + cell_side - 1) / cell_side),
        width(width),
        height(height),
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

inline Region common(const Region& a, const Region& b) {
  Region both;
  std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
  return both;
}

// In pixels, of a square as large.
inline float side_of(const Region& region) {
  return kRegionCell * std::sqrt(static_cast<float>(region.size()));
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

// Whether a good part of either lies in the other.
inline bool overlaps(const Region& a, const Region& b) {
  if (a.empty() || b.empty() || a.back() < b.front() || b.back() < a.front()) return false;
  return (a.size() < b.size() ? share_in(a, b) : share_in(b, a)) > 0.3F;
}

// For each cell of the grid, whether it is in the region. With `without_rim`, all its neighbours
// but one must be too, unless hardly any cell would be left.
inline std::vector<bool> inner_cells(const Region& region, const Grid& grid, bool without_rim) {
  std::vector<bool> inner(grid.size());
  for (const int cell : region) inner[cell] = true;
  if (!without_rim) return inner;
  const int stride = grid.columns + 2;  // with a border, which counts as inside
  std::vector<char> outside(static_cast<std::size_t>(stride) * (grid.rows + 2));
  const auto padded = [&](int cell) {
    return &outside[cell + 2 * (cell / grid.columns) + stride + 1];
  };
  for (int row = 0; row < grid.rows; ++row)
    std::fill_n(padded(row * grid.columns), grid.columns, 1);
  for (const int cell : region) *padded(cell) = 0;
  std::vector<int> rim;
  for (const int cell : region) {
    const char *own = padded(cell), *up = own - stride, *down = own + stride;
    if (up[-1] + up[0] + up[1] + own[-1] + own[1] + down[-1] + down[0] + down[1] > 1)
      rim.push_back(cell);
  }
  if (4 * rim.size() > 3 * region.size()) return inner;
  for (const int cell : rim) inner[cell] = false;
  return inner;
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
