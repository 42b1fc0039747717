// The proposer for smooth pictures: small dense signatures of windows along a strip, which the
// search for descriptors takes as they are.
#pragma once

#include <vector>

#include "features/keypoint.h"
#include "geometry/transform.h"
#include "pixels/pyramid.h"

namespace cvpattern {

inline constexpr int kSignatureRows = 4, kSignatureColumns = kDescriptorSize / kSignatureRows;

struct SignatureOptions {
  float min_width = 1.3F;  // of a window, in heights of the strip: three narrow lanes
  float growth = 1.13F;    // from one width to the next
  float stride = 0.07F;    // of its width: a band is about twice that wide
  int sparseness = 3;  // every such width and place is a query: any window has a listed one near
  float reach = 1.5F;  // deviations of the bands' ink from their middle, up and down
  float min_contrast = 1.5F;  // grey levels: in a window with less there is nothing to see
};

// Where a signature lies in its picture: from its middle, half its width and half its height.
struct Frame {
  Point centre, along, across;
};

struct Signatures {
  // Row by row, each without its mean, as any strip has a row of bands. 128 stands for 0.
  std::vector<Descriptor> descriptors;
  std::vector<Frame> frames;
  std::vector<int> queries;  // indices of those that are searched for
};

// Windows follow the bands' height, so trimming and stretching a strip hardly change them.
Signatures sign(Pixels pixels, const SignatureOptions& options = {});

}  // namespace cvpattern
