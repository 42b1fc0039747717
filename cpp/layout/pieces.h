// The connected pieces of a mask, held as runs along its rows. Pixels join at corners too.
#pragma once

#include <cstdint>
#include <vector>

#include "common/span.h"
#include "pixels/pyramid.h"

namespace cvpattern {

struct Piece {
  int left = 0, top = 0, width = 0, height = 0;
  int area = 0;
  int entered_down = 0, entered_across = 0;  // how often all columns, and all rows, run into it
};

class Pieces {
 public:
  // Of the pixels other than 0.
  explicit Pieces(Pixels mask);

  int width() const { return width_; }
  int height() const { return height_; }
  // In the order of their first pixels.
  const std::vector<Piece>& all() const { return pieces_; }
  // For each piece, its pixels that are other than 0 in a mask of the same size.
  std::vector<int> count(Pixels mask) const;
  // A mask, row by row: 255 on the pieces for which `chosen` is other than 0.
  std::vector<std::uint8_t> paint(Span<std::uint8_t> chosen) const;

 private:
  struct Run {
    int row, start, stop;
    int piece;
  };

  int width_, height_;
  std::vector<Run> runs_;
  std::vector<Piece> pieces_;
};

}  // namespace cvpattern
