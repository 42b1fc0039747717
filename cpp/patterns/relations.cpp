#include "patterns/relations.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace cvpattern {
namespace {

// Of many instances, or of a thing's places, about this many are looked at. It bounds the cost.
constexpr std::size_t kSample = 12;

constexpr auto by_picture = [](const auto& p, const auto& q) { return p.picture < q.picture; };

template <class Posed>
Posed in_first_plane(const Relation& r, Posed second) {
  second.in_plane = r.first_from_second(second.in_plane);
  second.linear = second.linear * r.first_from_second.linear.inverse();
  return second;
}

}  // namespace

Things::Things(Span<Grid> grids, Places followed, const PatternOptions& options,
               const Execution& execution)
    : places(std::move(followed)),
      all(places.all.empty() ? 0 : places.all.back().trajectory + 1),
      grids_(grids),
      options_(options),
      thing_of_(all.size()),
      instance_of_(places.all.size()) {
  for (int number = 0; number < static_cast<int>(places.all.size()); ++number) {
    const Place& place = places.all[number];
    GrowingInstance lone{{place.at, {}, place.linear}, place.picture, number, 1, 1.F * place.cells};
    for (int slot = 0; slot < kSlots; ++slot) lone.links[slot] = place.links[slot];
    all[place.trajectory].instances.push_back(lone);
  }
  for (Thing& each : all)
    std::stable_sort(each.instances.begin(), each.instances.end(), by_picture);
  // Two things are compared again only if one has grown, or if the level has come down to them.
  for (const float level : {0.99F, 0.85F, 0.7F, 0.55F, 0.4F, 0.2F, 0.F}) {
    for (bool merged = true; std::exchange(merged, false);) {
      execution.poll();
      for (auto& [one, other, size, likeness] : places.pairs) {
        const int a = thing_at(one), b = thing_at(other);
        const std::size_t size_a = all[a].layout.size(), size_b = all[b].layout.size();
        if (a == b || (std::exchange(size, size_a + size_b) == size_a + size_b && likeness < level))
          continue;
        const Relation relation =
            size_a < size_b ? relate(other, one, level) : relate(one, other, level);
        likeness = relation.likeness;
        if (likeness < level) continue;
        merge(relation, a, b);
        merged = true;
      }
      if (merged) thin_pairs();
    }
  }
  for (Thing& thing : all) join_pieces(thing);
}

const GrowingInstance& Things::instance(int place) {
  const std::vector<GrowingInstance>& known = all[thing_at(place)].instances;
  const int picture = places.all[place].picture;
  auto found = std::partition_point(known.begin(), known.end(),
                                    [&](const auto& each) { return each.picture < picture; });
  while (instance_at(found->place) != instance_at(place)) ++found;
  return *found;
}

// Keeps one pair of places for two things: where both show most of themselves.
void Things::thin_pairs() {
  std::vector<std::tuple<std::pair<int, int>, float, int>> ranked;
  const std::vector<Neighbours> pairs = std::exchange(places.pairs, {});
  for (int i = 0; i < static_cast<int>(pairs.size()); ++i) {
    const int one = pairs[i].one, other = pairs[i].other, a = thing_at(one), b = thing_at(other);
    if (a != b)
      ranked.emplace_back(std::minmax(a, b), -instance(one).count * instance(other).count, i);
  }
  std::sort(ranked.begin(), ranked.end());
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    if (i == 0 || std::get<0>(ranked[i]) != std::get<0>(ranked[i - 1]))
      places.pairs.push_back(pairs[std::get<2>(ranked[i])]);
  }
}

// How far two instances in one plane lie from where they put each other, beyond what is allowed.
float Things::misfit(const Pose& p, const Pose& q, float cells) const {
  const Point step = 0.5F * (p.linear + q.linear)(q.in_plane - p.in_plane);
  const float radius = kRegionCell * std::sqrt(cells) / 2;
  return norm(q.at - p.at - step) - options_.slack * (norm(step) + radius) - options_.spacing;
}

// On a curved thing the planes are too rough to go by. It is enough that both move, and touch.
bool Things::move_as_one(const GrowingInstance& p, const GrowingInstance& q) const {
  const float sides = kRegionCell * (std::sqrt(p.cells) + std::sqrt(q.cells));
  return 2 * p.links[kMoving] > p.count && 2 * q.links[kMoving] > q.count &&
         norm(p.at - q.at) < options_.touching * sides;
}

Things::InView Things::in_view(const GrowingInstance& beside, const Thing& thing,
                               const Pose& to_plane) {
  std::bitset<kSlots> own;
  for (int slot = kCrops; slot < kSlots; ++slot) own[slot] = beside.links[slot] > 0;
  float in_frame = 0, unhidden = 0, samples = 0;
  for (std::size_t i = 0; i < thing.layout.size();
       i += 1 + thing.layout.size() / kSample, ++samples) {
    const int cell = grids_[beside.picture].cell(beside(to_plane(thing.layout[i])));
    if (cell < 0) continue;
    const int there = places.nearest[beside.picture][cell];
    ++in_frame;
    unhidden += there < 0 || (places.all[there].links & own).any();
  }
  return {in_frame / samples, unhidden / samples};
}

// Counts an instance that is there by `weight` more than the other thing is.
void Things::note_lone(int side, const GrowingInstance& lone, float weight, Relation& r) {
  const auto [in_frame, unhidden] =
      in_view(lone, *r.things[1 - side], side == 0 ? r.first_from_second : Pose{});
  r.alone[side] += weight * unhidden;
  const float missing = unhidden + options_.unseen * (in_frame - unhidden);
  const float fill = r.cells[side] / (r.cells[side] + missing * r.cells[1 - side]);
  if (fill < options_.min_fill) r.parts[side] += weight;
  // Whoever cut out a sliver drew a border, so what lies beyond its frame is another thing.
  if (2 * lone.links[kSlivers] > lone.count && in_frame < 0.5F) r.parts[side] = INFINITY;
}

Relation Things::relate(int one, int other, float least) {
  const GrowingInstance &p = instance(one), &q = instance(other);
  Thing &a = all[thing_at(one)], &b = all[thing_at(other)];
  const Matrix2 back = p.linear.inverse();
  Relation r{{&a, &b}, {p.in_plane + back(q.at - p.at), q.in_plane, back * q.linear}};
  const auto presence = [&](const GrowingInstance& each, const Thing& thing) {
    return std::min(each.count / (options_.present * thing.fullest), 1.F);
  };
  // Side by side; of that, moving as one; and both seen, but elsewhere.
  float together = 0, moving = 0, displaced = 0;
  bool cropped = true;  // they are together only in crops
  std::array shared{std::vector<float>(a.instances.size()), std::vector<float>(b.instances.size())};
  for (int first = 0, j = 0, count = static_cast<int>(a.instances.size());
       j < static_cast<int>(b.instances.size()); ++j) {
    const GrowingInstance& second = b.instances[j];
    while (first < count && a.instances[first].picture < second.picture) ++first;
    std::pair<float, int> best{0, -1};
    int end = first;
    for (; end < count && a.instances[end].picture == second.picture; ++end) {
      const float cells = std::max(a.instances[end].cells, second.cells);
      if (shared[0][end] == 0)
        best =
            std::min(best, {misfit(a.instances[end], in_first_plane<Pose>(r, second), cells), end});
    }
    if (best.second < 0 && end == first + 1 && shared[0][first] == 0 &&
        move_as_one(a.instances[first], second))
      best.second = first;
    if (best.second < 0) {
      if (end > first) displaced += std::min(presence(a.instances[first], a), presence(second, b));
      continue;
    }
    const GrowingInstance& beside = a.instances[best.second];
    const float both = std::min(presence(beside, a), presence(second, b));
    together += both;
    moving += both * move_as_one(beside, second);
    shared[0][best.second] = shared[1][j] = both;
    r.pairs.push_back({best.second, j});
    r.cells = {r.cells[0] + beside.cells, r.cells[1] + second.cells};
    cropped &= beside.links[kCrops] * second.links[kCrops] > 0;
  }
  std::array apart{-together, -together};
  for (const int side : {0, 1}) {
    for (const GrowingInstance& each : r.things[side]->instances)
      apart[side] += presence(each, *r.things[side]);
  }
  const bool sides =
      moving >= options_.min_moving && displaced <= options_.max_displaced * together;
  const bool met = std::min(apart[0], apart[1]) > options_.max_apart * together;
  if (together == 0 || (met && !sides && !cropped)) return r;
  const float times = together + options_.unseen * (apart[0] + apart[1]);
  const auto likeness = [&] { return together / (times + r.alone[0] + r.alone[1]); };
  for (const int side : {0, 1}) {
    const std::size_t step = 1 + shared[side].size() / kSample;
    for (std::size_t i = 0; likeness() >= least && i < shared[side].size(); ++i) {
      const GrowingInstance& each = r.things[side]->instances[i];
      const float weight = presence(each, *r.things[side]) - shared[side][i];
      const bool cut = each.links[kSlivers] > 0;  // one of these may decide
      if (weight <= 0 || (i % step != 0 && !cut)) continue;
      note_lone(side, side == 0 ? each : in_first_plane(r, each), cut ? weight : weight * step, r);
    }
  }
  if (std::max(r.parts[0], r.parts[1]) <= (sides ? 1 : options_.max_parts) * together)
    r.likeness = likeness();
  return r;
}

void Things::merge(const Relation& r, int one, int other) {
  Thing a = std::exchange(*r.things[0], {}), b = std::exchange(*r.things[1], {});
  for (GrowingInstance& each : b.instances) each = in_first_plane(r, each);
  for (const auto [i, j] : r.pairs) join(a, a.instances[i], b.instances[j]);
  const auto known = static_cast<std::ptrdiff_t>(a.instances.size());
  std::copy_if(b.instances.begin(), b.instances.end(), std::back_inserter(a.instances),
               [](const auto& each) { return each.count > 0; });
  std::inplace_merge(a.instances.begin(), a.instances.begin() + known, a.instances.end(),
                     by_picture);
  for (const Point p : b.layout) a.layout.push_back(r.first_from_second(p));
  thing_of_.join(one, other);
  all[std::min(one, other)] = std::move(a);
}

void Things::join(Thing& thing, GrowingInstance& into, GrowingInstance& from) {
  into.count += from.count;
  into.cells += from.cells;
  const float share = std::exchange(from.count, 0.F) / into.count;
  into.at = into.at + share * (from.at - into.at);
  into.in_plane = into.in_plane + share * (from.in_plane - into.in_plane);
  into.linear = (1 - share) * into.linear + share * from.linear;
  for (int slot = 0; slot < kSlots; ++slot) into.links[slot] += from.links[slot];
  instance_of_.join(into.place, from.place);
  thing.fullest = std::max(thing.fullest, into.count);
}

// Relief may have kept the pieces of one instance apart. Copies lie further off.
void Things::join_pieces(Thing& thing) {
  std::vector<GrowingInstance>& known = thing.instances;
  for (auto p = known.begin(); p != known.end(); ++p) {
    for (auto q = p + 1; q != known.end() && q->picture == p->picture && p->count > 0; ++q) {
      if (q->count > p->count) std::iter_swap(p, q);
      const float side = kRegionCell * std::sqrt(p->cells * thing.fullest / p->count);
      if (q->count > 0 && std::min(norm((*p)(q->in_plane) - q->at), norm(p->at - q->at)) <
                              options_.copy_distance * side)
        join(thing, *p, *q);
    }
  }
  known.erase(
      std::remove_if(known.begin(), known.end(), [](const auto& each) { return each.count == 0; }),
      known.end());
}

}  // namespace cvpattern
