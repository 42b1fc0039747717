#include "layout/pieces.h"

#include <algorithm>
#include <cstring>

#include "common/disjoint_sets.h"

namespace cvpattern {
namespace {

// The first pixel from `x` on that is set, or `width`. Most of a page is not.
int next_set(const std::uint8_t* row, int x, int width) {
  for (std::uint64_t word = 0; x + 8 <= width; x += 8) {
    std::memcpy(&word, row + x, sizeof word);
    if (word != 0) break;
  }
  while (x < width && row[x] == 0) ++x;
  return x;
}

}  // namespace

Pieces::Pieces(Pixels mask) : width_(mask.width), height_(mask.height) {
  DisjointSets joined;
  std::vector<int> covered;  // for each run, its pixels that lie under one of the row above
  std::size_t above = 0;
  for (int y = 0; y < height_; ++y) {
    const std::uint8_t* row = mask.row(y);
    const std::size_t first = runs_.size();
    for (int start = next_set(row, 0, width_); start < width_;) {
      int stop = start + 1;
      while (stop < width_ && row[stop] != 0) ++stop;
      const int own = joined.add();
      int under = 0;
      while (above < first && runs_[above].stop < start) ++above;
      for (std::size_t i = above; i < first && runs_[i].start <= stop; ++i) {
        joined.join(own, static_cast<int>(i));
        under += std::min(stop, runs_[i].stop) - std::max(start, runs_[i].start);
      }
      runs_.push_back({y, start, stop, 0});
      covered.push_back(under);
      start = next_set(row, stop, width_);
    }
    above = first;
  }
  for (int i = 0; i < static_cast<int>(runs_.size()); ++i) {
    Run& run = runs_[i];
    const int root = joined.find(i);
    run.piece = root == i ? static_cast<int>(pieces_.size()) : runs_[root].piece;
    if (root == i) pieces_.push_back({run.start, run.row});
    Piece& piece = pieces_[run.piece];
    const int right = std::max(piece.left + piece.width, run.stop);
    piece.left = std::min(piece.left, run.start);
    piece.width = right - piece.left;
    piece.height = run.row + 1 - piece.top;
    piece.area += run.stop - run.start;
    piece.entered_down += run.stop - run.start - covered[i];
    ++piece.entered_across;
  }
}

std::vector<int> Pieces::count(Pixels mask) const {
  std::vector<int> counts(pieces_.size());
  for (const Run& run : runs_) {
    const std::uint8_t* row = mask.row(run.row);
    int set = 0;
    for (int x = run.start; x < run.stop; ++x) set += static_cast<int>(row[x] != 0);
    counts[run.piece] += set;
  }
  return counts;
}

std::vector<std::uint8_t> Pieces::paint(Span<std::uint8_t> chosen) const {
  std::vector<std::uint8_t> mask(static_cast<std::size_t>(width_) * height_);
  for (const Run& run : runs_) {
    if (chosen[run.piece] == 0) continue;
    std::fill_n(&mask[static_cast<std::size_t>(run.row) * width_ + run.start], run.stop - run.start,
                255);
  }
  return mask;
}

}  // namespace cvpattern
