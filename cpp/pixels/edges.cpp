#include "pixels/edges.h"

#include <algorithm>

namespace cvpattern {
namespace {

// One value for each pixel, row by row. Sums of 25 squared gradients fit.
using Values = std::vector<std::int32_t>;

// Over squares of 2 * Reach + 1 pixels, with the border repeated.
template <int Reach, class T>
std::vector<T> window_sums(const std::vector<T>& values, int width, int height) {
  std::vector<T> sums(values.size()), line(width + 2 * Reach);
  T* middle = line.data() + Reach;
  for (int y = 0; y < height; ++y) {
    std::fill(line.begin(), line.end(), 0);
    for (int i = -Reach; i <= Reach; ++i) {
      const T* row = values.data() + std::size_t{1} * std::clamp(y + i, 0, height - 1) * width;
      for (int x = 0; x < width; ++x) middle[x] += row[x];
    }
    std::fill_n(line.data(), Reach, middle[0]);
    std::fill_n(middle + width, Reach, middle[width - 1]);
    T* out = sums.data() + std::size_t{1} * y * width;
    for (int x = 0; x < width; ++x) {
      T sum = 0;
      for (int i = -Reach; i <= Reach; ++i) sum += middle[x + i];
      out[x] = sum;
    }
  }
  return sums;
}

// Sobel's, and 0 across the frame.
struct Gradients {
  std::vector<std::int16_t> dx, dy;
  Values energy, around;  // at each pixel, and in its window
  float floor;            // of that in a window

  Gradients(Pixels image, Pixels region, const EdgeOptions& options)
      : dx(std::size_t{1} * image.width * image.height), dy(dx.size()), energy(dx.size()) {
    const int width = image.width, height = image.height;
    for (int y = 1; y < height - 1; ++y) {
      const std::uint8_t *up = image.row(y - 1), *row = image.row(y), *down = image.row(y + 1);
      std::int16_t *across = &dx[std::size_t{1} * y * width], *along = &dy[across - dx.data()];
      for (int x = 1; x < width - 1; ++x)
        across[x] =
            up[x + 1] - up[x - 1] + 2 * (row[x + 1] - row[x - 1]) + down[x + 1] - down[x - 1];
      for (int x = 1; x < width - 1; ++x)
        along[x] = down[x - 1] - up[x - 1] + 2 * (down[x] - up[x]) + down[x + 1] - up[x + 1];
    }
    for (std::size_t i = 0; i < dx.size(); ++i) energy[i] = dx[i] * dx[i] + dy[i] * dy[i];
    std::int64_t total = 0, count = 0;
    for (std::size_t i = 0; i < dx.size(); ++i) {
      total += region.data[i] != 0 ? energy[i] : 0;
      count += region.data[i] != 0;
    }
    around = window_sums<2>(energy, width, height);
    floor = 25 * (options.noise + options.shadow * total / std::max<std::int64_t>(count, 1));
  }
};

}  // namespace

std::vector<std::uint8_t> shared_edges(Pixels own, Span<Pixels> overlays, Pixels region,
                                       const EdgeOptions& options) {
  const int width = own.width, height = own.height;
  const Gradients g(own, region, options);
  const std::size_t size = g.dx.size();
  const float likeness = options.likeness * options.likeness;
  Values products(size), votes(size), voters(size);
  std::vector<std::uint8_t> marks(size);
  for (const Pixels overlay : overlays) {
    const Gradients h(overlay, region, options);
    for (std::size_t i = 0; i < size; ++i) products[i] = g.dx[i] * h.dx[i] + g.dy[i] * h.dy[i];
    std::transform(overlay.data, overlay.data + size, marks.begin(), [](int v) { return v == 0; });
    const Values agreement = window_sums<2>(products, width, height);
    const std::vector<std::uint8_t> unseen = window_sums<2>(marks, width, height);
    for (std::size_t i = 0; i < size; ++i) {
      const auto common = static_cast<float>(agreement[i]);
      const int seen = unseen[i] == 0;
      votes[i] +=
          seen & (common * common > likeness * (g.around[i] + g.floor) * (h.around[i] + h.floor));
      voters[i] += seen;
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    const int agreed = (votes[i] > 0) & (2 * votes[i] >= voters[i] + (region.data[i] == 0));
    marks[i] = agreed & (own.data[i] != 0) & (25.F * g.energy[i] > g.around[i] + g.floor);
  }
  const std::vector<std::uint8_t> near = window_sums<4>(marks, width, height);
  for (std::size_t i = 0; i < size; ++i) marks[i] &= near[i] >= options.min_near;
  return marks;
}

}  // namespace cvpattern
