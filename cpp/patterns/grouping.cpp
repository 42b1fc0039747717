#include "patterns/grouping.h"

#include <algorithm>
#include <map>

namespace cvpattern {
namespace {

constexpr float kSame = 0.5F;    // two regions are one instance if each has this share in the other
constexpr float kInside = 0.6F;  // a region lies in another if it has this share in it

// One end of a link.
struct End {
  Sighting sighting;
  Matrix3 to_other;
  Grid grid, other_grid;

  // The share of the region that the other image could show at all.
  float visible_share(const Region& region) const {
    const auto visible = [&](int cell) {
      return other_grid.cell(to_other(grid.centre(cell))) >= 0;
    };
    return static_cast<float>(std::count_if(region.begin(), region.end(), visible)) / region.size();
  }
};

std::array<End, 2> ends_of(const Link& link, Span<ImageSize> images, bool whole) {
  const Grid a = images[link.a].grid(), b = images[link.b].grid();
  return {End{{link.a, link.region_a, whole}, link.b_from_a, a, b},
          End{{link.b, link.region_b, whole}, link.b_from_a.inverse(), b, a}};
}

// How an end relates to the instances that its image has so far.
struct Standing {
  int same = -1;           // the instance that it is another sighting of
  bool cut_off = false;    // it covers little of that instance, but all that the other image shows
  std::vector<int> hosts;  // the instances that it lies in
};

Standing standing_of(const End& end, Instances& instances) {
  Standing standing;
  float best = 0;
  for (const int instance : instances.in_image(end.sighting.image)) {
    const Sighting& known = instances[instance];
    const float inside = share_in(end.sighting.region, known.region);
    if (inside >= kInside) standing.hosts.push_back(instance);
    const float covered = inside * end.sighting.region.size() / known.region.size();
    float fit = inside >= kSame && covered >= kSame ? inside * covered : 0;
    const bool plain = fit > 0;
    if (end.sighting.whole && known.whole) {
      fit += 1;
    } else if (!plain && inside >= kInside && covered >= 0.7F * end.visible_share(known.region)) {
      fit = 0.1F * covered;
    }
    if (fit > best) {
      best = fit;
      standing.same = instance;
      standing.cut_off = covered < 0.25F && inside >= kInside;
    }
  }
  return standing;
}

void add_link(int index, std::array<End, 2> ends, Instances& instances) {
  std::array standings{standing_of(ends[0], instances), standing_of(ends[1], instances)};
  auto& [a, b] = standings;
  if (a.same >= 0 && a.same == b.same) return;
  if (a.same < 0 || b.same < 0) {
    // A weaker link between two instances of one pattern adds nothing.
    for (const int host_a : a.hosts) {
      for (const int host_b : b.hosts) {
        if (host_a == host_b || instances.pattern(host_a) != instances.pattern(host_b)) continue;
        instances.ends[index] = {host_a, host_b};
        return;
      }
    }
  } else if (instances.pattern(a.same) != instances.pattern(b.same) && a.cut_off != b.cut_off) {
    // A small crop may show only what two things share: it joins one of them and bridges none.
    (a.cut_off ? a : b).same = -1;
  }
  for (const int side : {0, 1}) {
    const int made = instances.add(std::move(ends[side].sighting));
    if (standings[side].same >= 0) instances.fold(made, standings[side].same, true);
    instances.ends[index][side] = instances.current(made);
  }
  instances.join(instances.ends[index][0], instances.ends[index][1]);
}

// Regions grow as links come, so two instances may end up as one.
void merge_twins(int image, Instances& instances) {
  const std::vector<int> here = instances.in_image(image);
  for (std::size_t i = 0; i < here.size(); ++i) {
    for (std::size_t j = 0; j < i && instances.current(here[i]) == here[i]; ++j) {
      if (instances.current(here[j]) != here[j]) continue;
      const float one = share_in(instances[here[i]].region, instances[here[j]].region);
      const float other = share_in(instances[here[j]].region, instances[here[i]].region);
      const bool related = instances.pattern(here[i]) == instances.pattern(here[j]);
      if (related ? std::max(one, other) < kSame : std::min(one, other) < kInside) continue;
      instances.join(here[i], here[j]);
      instances.fold(here[i], here[j], true);
    }
  }
}

// The instances of other patterns that `instance` lies in.
std::vector<int> hosts_of(int instance, Instances& instances) {
  std::vector<int> hosts;
  const Region& region = instances[instance].region;
  for (const int other : instances.in_image(instances[instance].image)) {
    const Region& around = instances[other].region;
    if (instances.pattern(other) != instances.pattern(instance) &&
        around.size() >= 0.8 * region.size() && share_in(region, around) >= kSame) {
      hosts.push_back(other);
    }
  }
  return hosts;
}

// A pattern whose instances lie in those of just one other is that other, seen in part: through
// blur or glare, or half hidden. It is a thing of its own if it is shared with a third pattern,
// is often seen alone, or repeats inside its host.
void dissolve_fragment(const std::vector<int>& members, Instances& instances) {
  std::map<int, std::vector<std::pair<int, int>>> hosted;  // by the host's pattern
  int free = 0;
  for (const int member : members) {
    const std::vector<int> hosts = hosts_of(member, instances);
    free += hosts.empty();
    for (const int host : hosts) {
      auto& pairs = hosted[instances.pattern(host)];
      if (pairs.empty() || pairs.back().first != member) pairs.emplace_back(member, host);
    }
  }
  for (const auto& [pattern, pairs] : hosted) {
    if (pairs.size() + free < members.size()) continue;
    float share = 0;
    bool scene = false;
    std::vector<int> hosts;
    for (const auto& [member, host] : pairs) {
      share = std::max(share, share_in(instances[host].region, instances[member].region));
      scene |= instances[host].whole;
      hosts.push_back(host);
    }
    const bool repeats = make_region(hosts).size() < hosts.size();
    if (repeats || (scene && free > 0 && share < 0.3F) || (free >= 2 && share < 0.25F)) continue;
    instances.join(members.front(), pattern);
    for (const auto& [member, host] : pairs) instances.fold(member, host, !scene);
    return;
  }
}

// Whether each member is mostly several instances of one other pattern: a row of copies.
bool is_row(const std::vector<int>& members, Instances& instances) {
  return std::all_of(members.begin(), members.end(), [&](int member) {
    const Sighting& row = instances[member];
    std::map<int, std::pair<int, float>> parts;
    for (const int other : instances.in_image(row.image)) {
      if (other == member || share_in(instances[other].region, row.region) < kInside) continue;
      auto& [count, share] = parts[instances.pattern(other)];
      share += share_in(row.region, instances[other].region);
      if (++count >= 2 && share > 0.65F) return !row.whole;
    }
    return false;
  });
}

}  // namespace

bool fills_frames(const Link& link, Span<ImageSize> images) {
  if (link.a == link.b || link.evidence.elsewhere > 0.06F) return false;
  const Grid grid = images[link.a].grid(), other = images[link.b].grid();
  int common = 0;
  for (int cell = 0; cell < grid.size(); ++cell) {
    common += other.cell(link.b_from_a(grid.centre(cell))) >= 0;
  }
  return link.region_a.size() > 0.35 * common;
}

Instances group_links(Span<ImageSize> images, Span<Link> links, const Execution& execution) {
  Instances instances(images.size(), links.size());
  for (int index = 0; index < static_cast<int>(links.size()); ++index) {
    execution.poll();
    add_link(index, ends_of(links[index], images, fills_frames(links[index], images)), instances);
  }
  for (int pass = 0; pass < 2; ++pass) {
    for (int image = 0; image < static_cast<int>(images.size()); ++image) {
      merge_twins(image, instances);
    }
    std::vector<std::vector<int>> patterns = instances.by_pattern();
    for (auto members = patterns.rbegin(); members != patterns.rend(); ++members) {
      execution.poll();
      dissolve_fragment(*members, instances);
    }
  }
  for (const std::vector<int>& members : instances.by_pattern()) {
    if (!is_row(members, instances)) continue;
    for (const int member : members) instances.remove(member);
  }
  return instances;
}

}  // namespace cvpattern
