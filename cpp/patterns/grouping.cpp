#include "patterns/grouping.h"

#include <algorithm>
#include <map>
#include <set>

#include "patterns/occlusion.h"

namespace cvpattern {
namespace {

constexpr float kSame = 0.5F;    // two regions are one instance if each has this share in the other
constexpr float kInside = 0.6F;  // a region lies in another if it has this share in it

// How a region relates to the instances that its image has so far.
struct Standing {
  int same = -1;           // the instance that it is another sighting of
  std::vector<int> hosts;  // the instances that it lies in
};

Standing standing_of(const Sighting& sighting, Instances& instances) {
  Standing standing;
  float best = 0;
  for (const int instance : instances.in_image(sighting.image)) {
    const Sighting& known = instances[instance];
    const float inside = share_in(sighting.region, known.region);
    if (inside >= kInside) standing.hosts.push_back(instance);
    const float covered = inside * sighting.region.size() / known.region.size();
    const float fit = (inside >= kSame && covered >= kSame ? inside * covered : 0) +
                      static_cast<float>(sighting.whole && known.whole);
    if (fit > best) {
      best = fit;
      standing.same = instance;
    }
  }
  return standing;
}

void add_link(int index, std::array<Sighting, 2> ends, Instances& instances) {
  const std::array standings{standing_of(ends[0], instances), standing_of(ends[1], instances)};
  const auto& [a, b] = standings;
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
  }
  for (const int side : {0, 1}) {
    const int made = instances.add(std::move(ends[side]));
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
void dissolve_fragment(const std::vector<int>& members, bool within_image, Instances& instances) {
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
    // One host from elsewhere may be a neighbour whose region overshoots.
    if (pairs.size() + free + (pairs.size() >= 3 && free > 0) < members.size()) continue;
    float share = 0;
    bool scene = false;
    std::vector<int> hosts;
    for (const auto& [member, host] : pairs) {
      share = std::max(share, share_in(instances[host].region, instances[member].region));
      scene |= instances[host].whole && !instances[member].solid;
      hosts.push_back(host);
    }
    const bool repeats = within_image && make_region(hosts).size() < hosts.size();
    const bool often_alone = free >= std::max<int>(2, pairs.size());
    if (repeats || (scene && free > 0) || (often_alone && share < 0.25F)) continue;
    instances.join(members.front(), pattern);
    for (const auto& [member, host] : pairs) instances.fold(member, host, !instances[host].whole);
    return;
  }
}

// A logo that two products on a shelf share is shown once for each product, not for each packet.
void thin_shared_part(const std::vector<int>& members, Instances& instances) {
  std::set<std::pair<int, int>> seen;  // the host's pattern, the image
  std::vector<int> surplus;
  for (const int member : members) {
    const std::vector<int> hosts = hosts_of(member, instances);
    if (hosts.empty()) return;
    if (!seen.emplace(instances.pattern(hosts.front()), instances[member].image).second)
      surplus.push_back(member);
  }
  if (seen.begin()->first == seen.rbegin()->first || seen.begin()->second != seen.rbegin()->second)
    return;
  for (const int member : surplus) instances.remove(member);
}

// Copies side by side overlap a little, as each link draws the line between them elsewhere. A cell
// goes to the copy whose middle is nearer.
void part_neighbours(int image, const Grid& grid, Instances& instances) {
  const std::vector<int>& here = instances.in_image(image);
  std::vector<Point> middles;
  std::vector<Region> parted;
  for (const int instance : here) {
    const Region& region = instances[instance].region;
    Point sum;
    for (const int cell : region) sum = sum + grid.centre(cell);
    middles.push_back(1.F / region.size() * sum);
    parted.push_back(region);
  }
  for (std::size_t i = 0; i < here.size(); ++i) {
    for (std::size_t j = 0; j < here.size(); ++j) {
      if (i == j || instances.pattern(here[i]) != instances.pattern(here[j])) continue;
      const auto lost = [&](int cell) {
        const Point p = grid.centre(cell);
        return norm(p - middles[j]) < norm(p - middles[i]) &&
               holds(instances[here[j]].region, cell);
      };
      parted[i].erase(std::remove_if(parted[i].begin(), parted[i].end(), lost), parted[i].end());
    }
  }
  for (std::size_t i = 0; i < here.size(); ++i) {
    if (!parted[i].empty()) instances[here[i]].region = std::move(parted[i]);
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
  if (link.evidence.identical && link.evidence.surprise == 0) return true;
  if (link.a == link.b || link.evidence.elsewhere > 0.06F) return false;
  const Grid grid = images[link.a].grid(), other = images[link.b].grid();
  std::vector<char> common(grid.size());
  for (int cell = 0; cell < grid.size(); ++cell) {
    common[cell] = static_cast<char>(other.cell(link.b_from_a(grid.centre(cell))) >= 0);
  }
  const auto area = static_cast<float>(std::count(common.begin(), common.end(), 1));
  if (link.region_a.size() < 0.25F * area) return false;
  const float scale = link.b_from_a.jacobian(link.matches.front().a).scale();
  if (area > 0.95F * std::max<float>(grid.size(), other.size() / (scale * scale))) return true;

  // A thing on a plain ground differs nowhere either, but it does not run into the frame.
  Region border;
  for (int cell = 0; cell < grid.size(); ++cell) {
    int neighbours = 0;
    grid.around(cell, 1, [&](int near) { neighbours += common[near]; });
    if (common[cell] != 0 && neighbours < 9) border.push_back(cell);
  }
  const int reach = 2 + static_cast<int>(std::sqrt(area) / 30);
  return share_in(border, widened(link.region_a, grid, reach)) > 0.25F;
}

Instances group_links(Span<ImageSize> images, Span<Link> links, const Execution& execution) {
  Instances instances(images.size(), links.size());
  for (int index = 0; index < static_cast<int>(links.size()); ++index) {
    execution.poll();
    const Link& link = links[index];
    const bool whole = fills_frames(link, images);
    const bool solid = link.model == Model::kFundamental;
    add_link(index,
             {{{link.a, link.region_a, whole, solid}, {link.b, link.region_b, whole, solid}}},
             instances);
  }
  const bool within_image =
      std::any_of(links.begin(), links.end(), [](const Link& link) { return link.a == link.b; });
  for (int pass = 0; pass < 2; ++pass) {
    join_hidden(images, links, instances, execution);
    for (int image = 0; image < static_cast<int>(images.size()); ++image) {
      merge_twins(image, instances);
    }
    std::vector<std::vector<int>> patterns = instances.by_pattern();
    for (auto members = patterns.rbegin(); members != patterns.rend(); ++members) {
      execution.poll();
      dissolve_fragment(*members, within_image, instances);
    }
  }
  for (const std::vector<int>& members : instances.by_pattern()) {
    if (is_row(members, instances)) {
      for (const int member : members) instances.remove(member);
    } else {
      thin_shared_part(members, instances);
    }
  }
  for (int image = 0; image < static_cast<int>(images.size()); ++image) {
    part_neighbours(image, images[image].grid(), instances);
  }
  return instances;
}

}  // namespace cvpattern
