// Yuan et al.'s spatial groups: a feature and its nearest neighbours in the image.
#pragma once

#include <cstdint>

#include "common/execution.h"
#include "features/keypoint.h"
#include "search/lists.h"

namespace cvpattern::pruning {

// The keypoints of all images in one run. Image i owns those from starts[i] to starts[i + 1].
struct Layout {
  Span<Keypoint> keypoints;
  Span<std::int32_t> starts;
};

// One list for each feature. That of a centre (a feature whose flag is set) holds itself and then
// its k - 1 nearest in the image, centres or not, with ties by index; the others are empty.
search::Lists spatial_groups(const Layout& layout, Span<std::uint8_t> centres, int k,
                             const Execution& execution);

}  // namespace cvpattern::pruning
