#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>

#include "common/span.h"
#include "features/keypoint.h"

namespace cvpattern::search {

// A feature's place among those of several images, counted through the images in order.
using Number = std::int32_t;

struct Image {
  Span<Descriptor> descriptors;
  std::int32_t id;
};

// The borrowed descriptors of several images under one numbering. Safe to read from any thread.
class DescriptorSet {
 public:
  struct Entry {
    const Descriptor* descriptor;
    std::int32_t image;    // its id
    std::int32_t feature;  // index in that image
  };

  explicit DescriptorSet(std::vector<Image> images) : images_(std::move(images)) {
    for (const Image& image : images_) {
      const std::size_t end = size() + image.descriptors.size();
      if (end > std::numeric_limits<Number>::max()) {
        throw std::invalid_argument("one search holds at most 2,147,483,647 features");
      }
      while (signposts_.size() * kStride < end) signposts_.push_back(starts_.size() - 1);
      starts_.push_back(static_cast<Number>(end));
    }
  }
  // One image, of id 0.
  explicit DescriptorSet(Span<Descriptor> descriptors)
      : DescriptorSet(std::vector<Image>{{descriptors, 0}}) {}

  std::size_t size() const { return starts_.back(); }

  Entry operator[](Number number) const {
    std::size_t slot = signposts_[static_cast<unsigned>(number) / kStride];
    while (number >= starts_[slot + 1]) ++slot;
    const Number feature = number - starts_[slot];
    return {&images_[slot].descriptors[feature], images_[slot].id, feature};
  }

 private:
  static constexpr std::size_t kStride = 256;

  std::vector<Image> images_;
  std::vector<Number> starts_{0};
  std::vector<std::uint32_t> signposts_;  // the image that holds every kStride-th number
};

}  // namespace cvpattern::search
