#include "patterns/occlusion.h"

#include <algorithm>

namespace cvpattern {
namespace {

constexpr float kMinShown = 0.2F;        // of each instance, that the link must cover
constexpr float kMaxUnexplained = 0.4F;  // of what both images show of it

// A link as seen from one of its ends.
struct Side {
  int image, other_image;
  const Region &region, &other_region;
  Matrix3 to_other;
};

// The instances that the link covers enough of, and of which it leaves little in plain view.
std::vector<int> explained_instances(const Side& side, Span<ImageSize> images,
                                     Instances& instances) {
  const Grid grid = images[side.image].grid(), other_grid = images[side.other_image].grid();
  std::vector<int> explained;
  for (const int instance : instances.in_image(side.image)) {
    const Region& region = instances[instance].region;
    const float shown = share_in(region, side.region);
    if (shown < kMinShown || share_in(side.region, region) < 0.4F) continue;
    std::vector<const Region*> screens;
    for (const int other : instances.in_image(side.other_image)) {
      const Region& screen = instances[other].region;
      if (instances.pattern(other) != instances.pattern(instance) &&
          share_in(side.other_region, screen) < 0.25F) {
        screens.push_back(&screen);
      }
    }
    const auto in_view = [&](int cell) {
      if (holds(side.region, cell)) return false;
      const int there = other_grid.cell(side.to_other(grid.centre(cell)));
      const auto hides = [&](const Region* screen) { return holds(*screen, there); };
      return there >= 0 && std::none_of(screens.begin(), screens.end(), hides);
    };
    const float rest =
        static_cast<float>(std::count_if(region.begin(), region.end(), in_view)) / region.size();
    if (rest < kMaxUnexplained * (rest + shown)) explained.push_back(instance);
  }
  return explained;
}

bool nothing_to_join(const Link& link, Instances& instances) {
  int pattern = -1;
  for (const auto& [image, region] :
       {std::pair{link.a, &link.region_a}, {link.b, &link.region_b}}) {
    for (const int instance : instances.in_image(image)) {
      if (instances.pattern(instance) == pattern) continue;
      if (share_in(*region, instances[instance].region) < 0.4F) continue;
      if (pattern >= 0) return false;
      pattern = instances.pattern(instance);
    }
  }
  return true;
}

}  // namespace

void join_hidden(Span<ImageSize> images, Span<Link> links, Instances& instances,
                 const Execution& execution) {
  for (std::size_t index = 0; index < links.size(); ++index) {
    execution.poll();
    const Link& link = links[index];
    if (link.a == link.b || nothing_to_join(link, instances)) continue;
    const std::vector<int> in_a = explained_instances(
        {link.a, link.b, link.region_a, link.region_b, link.b_from_a}, images, instances);
    const std::vector<int> in_b = explained_instances(
        {link.b, link.a, link.region_b, link.region_a, link.b_from_a.inverse()}, images, instances);
    for (const int a : in_a) {
      for (const int b : in_b) {
        if (instances.pattern(a) == instances.pattern(b)) continue;
        const float shown_a = share_in(instances[a].region, link.region_a);
        const float shown_b = share_in(instances[b].region, link.region_b);
        // A small crop may show only what two things share: it joins one and bridges none.
        if (std::max(shown_a, shown_b) > 1.6F * std::min(shown_a, shown_b)) {
          Sighting& part = instances[shown_a > shown_b ? a : b];
          if (part.partial) continue;
          part.partial = true;
        }
        instances.join(a, b);
        instances.ends[index] = {a, b};
      }
    }
  }
}

}  // namespace cvpattern
