#include "proposals/signatures.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "common/quantile.h"
#include "pixels/strip.h"

namespace cvpattern {
namespace {

constexpr float kNorm = 400;  // of a signature: its values then just fit a byte

// How much darker than the film each pixel is, as sums that give any box's at once.
class Ink {
 public:
  explicit Ink(const Strip& strip)
      : width_(strip.width()),
        height_(strip.height()),
        sums_((width_ + 1UL) * (height_ + 1)),
        moments_(width_ + 1) {
    std::vector<float> greys;
    for (int i = 0; i < width_ * height_; ++i) {
      if (const float grey = strip.at(i % width_, i / width_); grey > 0) greys.push_back(grey);
    }
    // The film is what most of it shows, and a gel is dark with light bands.
    const float film = greys.empty() ? 0 : quantile(greys, 0.5);
    for (int x = 0; x < width_; ++x) {
      moments_[x + 1] = moments_[x];
      float column = 0;
      for (int y = 0; y < height_; ++y) {
        const float ink = strip.at(x, y) > 0 ? film - strip.at(x, y) : 0;
        column += ink;
        sums_[(y + 1) * (width_ + 1) + x + 1] = sums_[(y + 1) * (width_ + 1) + x] + column;
        // Bands are where the tone changes along the strip: its top and bottom may be dark too.
        const float change = x > 0 ? strip.at(x, y) - strip.at(x - 1, y) : 0;
        const double weight = std::isnan(change) ? 0 : change * change;
        moments_[x + 1][0] += weight;
        moments_[x + 1][1] += weight * (y + 0.5);
        moments_[x + 1][2] += weight * (y + 0.5) * (y + 0.5);
      }
    }
  }

  // Above and to the left of a point, where pixels span whole numbers.
  float sum(float x, float y) const {
    x = std::clamp(x, 0.F, width_ - 1e-3F);
    y = std::clamp(y, 0.F, height_ - 1e-3F);
    const int column = static_cast<int>(x), row = static_cast<int>(y);
    const auto along = [&](const float* s) { return s[0] + (x - column) * (s[1] - s[0]); };
    const float* upper = &sums_[row * (width_ + 1) + column];
    return along(upper) + (y - row) * (along(upper + width_ + 1) - along(upper));
  }

  // The middle of the bands between two columns, and their deviation from it.
  std::array<float, 2> bands(int left, int right) const {
    const auto moment = [&](int n) { return moments_[right][n] - moments_[left][n]; };
    const double weight = moment(0) + 1e-9, middle = moment(1) / weight;
    return {static_cast<float>(middle),
            static_cast<float>(std::sqrt(std::max(moment(2) / weight - middle * middle, 1.0)))};
  }

 private:
  int width_, height_;
  std::vector<float> sums_;
  std::vector<std::array<double, 3>> moments_;
};

// False if the window is too plain.
bool describe(const Ink& ink, Point low, Point cell, float least, Descriptor& descriptor) {
  std::array<float, kDescriptorSize> values{};
  std::array<float, kSignatureColumns + 1> above{}, below{};
  for (int row = 0; row <= kSignatureRows; ++row, above = below) {
    for (int x = 0; x <= kSignatureColumns; ++x)
      below[x] = ink.sum(low.x + x * cell.x, low.y + row * cell.y);
    const float mean = (below.back() - above.back() - below[0] + above[0]) / kSignatureColumns;
    for (int x = 0; row > 0 && x < kSignatureColumns; ++x) {
      values[(row - 1) * kSignatureColumns + x] =
          below[x + 1] - above[x + 1] - below[x] + above[x] - mean;
    }
  }
  const float length =
      std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.F));
  if (!(length > least * cell.x * cell.y * std::sqrt(1.F * kDescriptorSize))) return false;
  for (int i = 0; i < kDescriptorSize; ++i)
    descriptor[i] =
        static_cast<std::uint8_t>(std::clamp(128.5F + kNorm * values[i] / length, 1.F, 255.F));
  return true;
}

}  // namespace

Signatures sign(Pixels pixels, const SignatureOptions& options) {
  const Strip strip(pixels);
  const Ink ink(strip);
  const Matrix2 linear = strip.to_picture().jacobian({});
  const float least = std::min(options.min_width * strip.height(), 0.6F * strip.width());
  Signatures found;
  for (int size = 0;; ++size) {
    const float width = strip.width() / std::pow(options.growth, static_cast<float>(size));
    if (width < least) break;
    const float room = strip.width() - width;
    const int steps = static_cast<int>(std::ceil(room / (options.stride * width)));
    for (int step = 0; step <= steps; ++step) {
      const float left = room * step / std::max(steps, 1);
      const auto [middle, deviation] = ink.bands(left, std::min<int>(left + width, strip.width()));
      const Point half{width / 2, options.reach * deviation}, low{left, middle - half.y};
      Descriptor descriptor;
      if (!describe(ink, low, {width / kSignatureColumns, 2 * half.y / kSignatureRows},
                    options.min_contrast, descriptor))
        continue;
      if (size % options.sparseness == 0 && (step % options.sparseness == 0 || step == steps))
        found.queries.push_back(static_cast<int>(found.frames.size()));
      found.descriptors.push_back(descriptor);
      found.frames.push_back({strip.to_picture()(low + half - Point{0.5F, 0.5F}),
                              linear({half.x, 0}), linear({0, half.y})});
    }
  }
  return found;
}

}  // namespace cvpattern
