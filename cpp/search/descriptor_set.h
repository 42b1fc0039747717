#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/span.h"
#include "features/keypoint.h"
#include "search/numbering.h"

namespace cvpattern::search {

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
    for (const Image& image : images_) numbering_.add_image(image.descriptors.size());
  }
  // One image, of id 0.
  explicit DescriptorSet(Span<Descriptor> descriptors)
      : DescriptorSet(std::vector<Image>{{descriptors, 0}}) {}

  std::size_t size() const { return numbering_.size(); }

  Entry operator[](Number number) const {
    const auto [slot, feature] = numbering_[number];
    return {&images_[slot].descriptors[feature], images_[slot].id, feature};
  }

 private:
  std::vector<Image> images_;
  Numbering numbering_;
};

}  // namespace cvpattern::search
