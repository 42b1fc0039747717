#include "pixels/agreement.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "common/quantile.h"
#include "geometry/fitting.h"
#include "geometry/polygon.h"
#include "pixels/patch.h"
#include "pixels/plainness.h"

namespace cvpattern {
namespace {

constexpr int kStride = 8;  // between patches, in pixels of their level

void count(Likeness likeness, int amount, PatchCounts& counts) {
  counts.corners += likeness == Likeness::kCorner ? amount : 0;
  counts.edges += likeness == Likeness::kEdge ? amount : 0;
  counts.neutral += likeness == Likeness::kNeutral ? amount : 0;
  counts.differing += likeness == Likeness::kDiffers ? amount : 0;
}

float differing_share(const PatchCounts& counts, const PatchCounts& more = {}) {
  const int differing = counts.differing + more.differing;
  return static_cast<float>(differing) /
         std::max(differing + counts.corners + counts.edges + more.corners + more.edges, 1);
}

// One patch per cell of a grid over a, which is the image that shows the region smaller.
class Flood {
 public:
  Flood(Pyramid& a, Pyramid& b, const Matrix3& b_from_a, int level, const FloodTask& task,
        const FloodOptions& options)
      : a_(a),
        b_(b),
        b_from_a_(b_from_a),
        level_(level),
        task_(task),
        options_(options),
        grid_(a.level(0).width, a.level(0).height, kStride << level),
        cells_(grid_.size()) {}

  // False if the seeds lead nowhere.
  bool spread(Span<Match> seeds) {
    for (int pass = 0; pass < options_.passes; ++pass) {
      const std::size_t before = agreeing_.size();
      for (Cell& cell : cells_) cell.reach = 0;
      for (const Match& seed : seeds) {
        if (const int cell = grid_.cell(seed.a); cell >= 0) push(cell, options_.reach - 1, -1);
      }
      for (const int cell : agreeing_) {
        if (cells_[cell].patch.likeness == Likeness::kCorner) push(cell, options_.reach, -1);
      }
      drain();
      if (corners_ < options_.min_corners) return false;
      if (agreeing_.size() > fitted_) refit();
      if (agreeing_.size() < options_.min_growth * before) break;
    }
    return true;
  }

  Agreement result() {
    Agreement found;
    std::vector<float> contrasts;
    contrasts.reserve(agreeing_.size());
    for (const int cell : agreeing_) contrasts.push_back(cells_[cell].patch.contrast);
    found.contrast = quantile(contrasts, 0.5);
    const std::vector<int> firm = firm_cells(found.contrast);
    std::vector<Point> centres;
    for (const int cell : firm) {
      cells_[cell].firm = true;
      centres.push_back(grid_.centre(cell));
    }
    const ConvexHull hull(centres);
    const std::vector<int> enclosed = survey(hull, found);
    int missed = 0;
    for (const int cell : firm) {
      const Match track{grid_.centre(cell), cells_[cell].patch.b};
      found.tracks.push_back(track);
      if (cells_[cell].patch.likeness != Likeness::kCorner) continue;
      found.corners.push_back(track);
      const float allowed =
          options_.off_plane * (1 << level_) * b_from_a_.jacobian(track.a).scale();
      missed += norm(offset(cell)) > allowed;
    }
    found.off_plane = static_cast<float>(missed) / corners_;
    found.pixel = 1 << level_;
    found.b_from_a = b_from_a_;
    found.ground = ground_share(a_.level(0), b_.level(0), found.tracks);
    found.blocks = block_share(a_.level(0), b_.level(0), found.tracks);
    found.differing = differing_share(found.inside);
    found.elsewhere = differing_share(found.inside, outside_);
    draw(enclosed, found);
    return found;
  }

 private:
  struct Cell {
    PatchMatch patch;
    Point guess{-1e6F, -1e6F};  // where in b it was last looked for
    int guide = -1;             // an agreeing cell nearby, whose offset from the map it follows
    int reach = 0;
    bool firm = false;
  };

  bool agreeing(int cell) const { return agrees(cells_[cell].patch.likeness); }
  Point offset(int cell) const {
    return cell < 0 ? Point{} : cells_[cell].patch.b - b_from_a_(grid_.centre(cell));
  }

  // The agreeing cells that mark out the region. Left out are lone ones, which agree by chance;
  // faint ones, such as a shadow that moves with the thing; and edges far from any corner.
  std::vector<int> firm_cells(float typical) const {
    const auto clear = [&](int cell) {
      return agreeing(cell) && cells_[cell].patch.contrast > options_.min_contrast * typical;
    };
    std::vector<int> firm;
    for (const int cell : agreeing_) {
      int beside = 0, corners = 0, balance = 0;
      grid_.around(cell, 1, [&](int near) { beside += agreeing(near); });
      grid_.around(cell, 2, [&](int near) {
        corners += clear(near) && cells_[near].patch.likeness == Likeness::kCorner;
        balance += 2 * agreeing(near) - (cells_[near].patch.likeness == Likeness::kDiffers);
      });
      if (clear(cell) && beside >= options_.min_neighbours &&
          corners >= options_.min_corners_near && balance >= 0)
        firm.push_back(cell);
    }
    return firm;
  }

  void push(int cell, int reach, int guide) {
    if (cells_[cell].reach >= reach) return;
    if (cells_[cell].reach == 0) cells_[cell].guide = guide;
    cells_[cell].reach = reach;
    queue_.push_back(cell);
  }

  void drain() {
    for (; !queue_.empty(); queue_.pop_front()) {
      const int cell = queue_.front();
      Cell& state = cells_[cell];
      examine(cell);
      const Likeness likeness = state.patch.likeness;
      if (likeness == Likeness::kCorner) state.reach = options_.reach + 1;
      const int reach =
          state.reach - (likeness == Likeness::kDiffers ? options_.differing_cost : 1);
      if (likeness == Likeness::kUnseen && state.reach < options_.reach - 1) continue;
      const int guide = likeness == Likeness::kCorner ? cell : state.guide;
      grid_.around(cell, 1, [&](int near) { push(near, reach, guide); });
      if (agreeing_.size() >= 2 * fitted_ + 12) refit();
    }
  }

  // Looks for the cell's patch, unless it was found, or looked for at much the same place.
  void examine(int cell) {
    Cell& state = cells_[cell];
    if (agreeing(cell)) return;
    const Point guess = b_from_a_(grid_.centre(cell)) + offset(state.guide);
    if (norm(guess - state.guess) < options_.retry_distance * (1 << level_)) return;
    state.guess = guess;
    state.patch = compare(cell, guess);
    if (agreeing(cell)) agreeing_.push_back(cell);
    corners_ += state.patch.likeness == Likeness::kCorner;
  }

  // Of the patch around the middle of a cell.
  PatchMatch compare(int cell, Point guess) {
    const Matrix2 jacobian = b_from_a_.jacobian(grid_.centre(cell));
    const float step = jacobian.scale() * (1 << level_);
    if (!(step > 0.2F && step < 256)) return {};
    const int level_b = std::max(std::ilogb(1.25F * step), 0), margin = (kStride - kPatchSide) / 2;
    PatchMatch patch =
        compare_patch(a_.level(level_), cell % grid_.columns * kStride + margin,
                      cell / grid_.columns * kStride + margin, b_.level(level_b),
                      Pyramid::to_level(guess, level_b),
                      std::ldexp(1.F, level_ - level_b) * jacobian, task_.inverted, options_.patch);
    // The margins of any two texts agree, and so do the tips of their letters.
    if (task_.fine && agrees(patch.likeness) && patch.off_centre > options_.off_centre)
      patch.likeness = Likeness::kNeutral;
    patch.b = Pyramid::from_level(patch.b, level_b);
    return patch;
  }

  void refit() {
    std::vector<Match> tracks;
    std::vector<Matrix2> certainty;
    for (const int cell : agreeing_) {
      tracks.push_back({grid_.centre(cell), cells_[cell].patch.b});
      certainty.push_back(cells_[cell].patch.certainty);
    }
    const float pixel = b_from_a_.jacobian(centroid(tracks).a).scale() * (1 << level_);
    b_from_a_ = refine_homography(b_from_a_, tracks, options_.fit_tolerance * pixel, certainty);
    fitted_ = agreeing_.size();
  }

  // Counts the patches inside the hull and samples those outside. Returns the former's cells.
  std::vector<int> survey(const ConvexHull& hull, Agreement& found) {
    std::vector<int> enclosed;
    const int every = 1 + static_cast<int>(std::sqrt(grid_.size() / options_.outside_samples));
    Box box;
    for (const Point p : hull.corners()) box.add(p);
    std::vector<char> inside(grid_.size());
    const int first = std::max(grid_.cell(box.low), 0), last = grid_.cell(box.high);
    for (int cell = first; cell <= last; ++cell) {
      const Point p = grid_.centre(cell);
      if (!box.holds(p) || hull.distance(p) >= 0.3F * grid_.side) continue;
      if (cells_[cell].reach == 0) examine(cell);
      enclosed.push_back(cell);
      inside[cell] = 1;
      count(cells_[cell].patch.likeness, 1, found.inside);
    }
    for (int row = every / 2; row < grid_.rows; row += every) {
      for (int column = every / 2; column < grid_.columns; column += every) {
        const int cell = row * grid_.columns + column;
        if (inside[cell] == 0)
          count(compare(cell, b_from_a_(grid_.centre(cell))).likeness, every * every, outside_);
      }
    }
    return enclosed;
  }

  // The regions: the cells of the hull around which agreement prevails.
  void draw(const std::vector<int>& enclosed, Agreement& found) {
    const Grid grid_a = region_grid(a_.level(0).width, a_.level(0).height);
    const Grid grid_b = region_grid(b_.level(0).width, b_.level(0).height);
    for (const int cell : enclosed) {
      int balance = 0, guide = -1;
      for (int reach = 1; reach <= 4 && std::abs(balance) < options_.clear_majority; reach *= 2) {
        balance = 0;
        grid_.around(cell, reach, [&](int near) {
          const Cell& other = cells_[near];
          balance += other.firm ? 2 : agreeing(near) - (other.patch.likeness == Likeness::kDiffers);
          if (other.firm && (guide < 0 || near == cell)) guide = near;
        });
      }
      if (balance <= 0 || guide < 0) continue;
      const Point centre = grid_.centre(cell), in_b = b_from_a_(centre) + offset(guide);
      const Matrix2 jacobian = b_from_a_.jacobian(centre);
      splat(centre, {}, grid_a, found.region_a);
      splat(in_b, jacobian, grid_b, found.region_b);
    }
    found.region_a = make_region(std::move(found.region_a));
    found.region_b = make_region(std::move(found.region_b));
  }

  // Adds the cells of `target` whose centres lie in the image of one cell of the flood's grid.
  void splat(Point centre, const Matrix2& axes, const Grid& target, Region& region) const {
    const int middle = target.cell(centre);
    const float span =
        std::max(std::abs(axes.xx) + std::abs(axes.xy), std::abs(axes.yx) + std::abs(axes.yy)) *
        grid_.side / (2 * target.side);
    if (middle < 0 || !(span < 64)) return;
    const Matrix2 back = axes.inverse();
    target.around(middle, static_cast<int>(span + 0.6F), [&](int cell) {
      const Point p = back(target.centre(cell) - centre);
      if (std::max(std::abs(p.x), std::abs(p.y)) <= 0.55F * grid_.side) region.push_back(cell);
    });
  }

  Pyramid &a_, &b_;
  Matrix3 b_from_a_;
  int level_;
  const FloodTask& task_;
  const FloodOptions& options_;
  Grid grid_;
  std::vector<Cell> cells_;
  std::deque<int> queue_;
  std::vector<int> agreeing_;
  std::size_t fitted_ = 0;  // how many of them the map rests on
  int corners_ = 0;
  PatchCounts outside_;  // an estimate for what both images show beyond the hull
};

std::optional<Agreement> flood(Pyramid& a, Pyramid& b, const Matrix3& b_from_a, Span<Match> seeds,
                               const FloodTask& task, const FloodOptions& options) {
  // A few stray seeds must not make the patches too coarse to tell one text from another.
  std::vector<Point> points;
  for (const Match& seed : seeds) points.push_back(seed.a);
  points = without_strays(points, options.stray_factor);
  const float patches = ConvexHull(points).area() / (kStride * kStride);
  const float sharp = task.fine ? options.finest_grain_of_type : options.finest_grain;
  const int finest = std::clamp(std::ilogb(task.grain / sharp), 0, 3);
  int level = finest;
  while (!task.fine && std::min(patches, options.patches_per_seed * points.size()) >
                           std::ldexp(options.patch_budget, 2 * level))
    ++level;
  // Large patches may be blind to fine texture, such as small type.
  for (; level >= finest; --level) {
    Flood state(a, b, b_from_a, level, task, options);
    if (!state.spread(seeds)) continue;
    Agreement found = state.result();
    const bool blind = level > finest && options.seeds_per_corner * found.inside.corners <
                                             static_cast<int>(seeds.size());
    if (!blind && !found.region_a.empty() && !found.region_b.empty()) return found;
  }
  return {};
}

}  // namespace

std::optional<Agreement> find_agreement(Pyramid& a, Pyramid& b, const Matrix3& b_from_a,
                                        Span<Match> seeds, FloodTask task,
                                        const FloodOptions& options) {
  const float scale = b_from_a.jacobian(centroid(seeds).a).scale();
  if (scale >= 1) {
    return flood(a, b, b_from_a, seeds, task, options);
  }
  task.grain *= scale;
  std::vector<Match> swapped;
  for (const Match& seed : seeds) swapped.push_back({seed.b, seed.a});
  auto found = flood(b, a, b_from_a.inverse(), swapped, task, options);
  if (found) {
    found->b_from_a = found->b_from_a.inverse();
    std::swap(found->region_a, found->region_b);
    for (Match& track : found->tracks) std::swap(track.a, track.b);
    for (Match& corner : found->corners) std::swap(corner.a, corner.b);
  }
  return found;
}

}  // namespace cvpattern
