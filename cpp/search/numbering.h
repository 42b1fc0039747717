#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>

#include "common/span.h"

namespace cvpattern::search {

// A feature's place among those of several images, counted through the images in order.
using Number = std::int32_t;

// From a number back to its image. Safe to read from any thread.
class Numbering {
 public:
  struct Place {
    std::int32_t image;    // in the order in which they were added
    std::int32_t feature;  // index in that image
  };

  void add_image(std::size_t features) {
    constexpr std::size_t kMost = std::numeric_limits<Number>::max();
    if (features > kMost - size()) {
      throw std::invalid_argument("one search holds at most 2,147,483,647 features");
    }
    const std::size_t end = size() + features;
    while (signposts_.size() * kStride < end) signposts_.push_back(starts_.size() - 1);
    starts_.push_back(static_cast<Number>(end));
  }

  std::size_t size() const { return starts_.back(); }

  Place operator[](Number number) const {
    std::size_t image = signposts_[static_cast<unsigned>(number) / kStride];
    while (number >= starts_[image + 1]) ++image;
    return {static_cast<std::int32_t>(image), number - starts_[image]};
  }

 private:
  static constexpr std::size_t kStride = 256;

  std::vector<Number> starts_{0};
  std::vector<std::uint32_t> signposts_;  // the image that holds every kStride-th number
};

// The features that a search passes over: a bit for each number, lowest first, or none at all.
struct Hidden {
  Span<std::uint8_t> bits;

  bool operator()(Number number) const {
    const auto at = static_cast<std::size_t>(number);
    return at / 8 < bits.size() && (bits[at / 8] >> at % 8 & 1) != 0;
  }
};

}  // namespace cvpattern::search
