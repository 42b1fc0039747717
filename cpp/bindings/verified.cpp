// The stages of the default method. Their records cross over as tuples of plain arrays.
#include <algorithm>
#include <optional>
#include <tuple>

#include "bindings/arrays.h"
#include "links/smooth.h"
#include "links/verify.h"
#include "patterns/patterns.h"
#include "pixels/edges.h"
#include "pixels/snapping.h"
#include "proposals/clones.h"
#include "proposals/signatures.h"
#include "proposals/votes.h"

namespace cvpattern::bindings {
namespace {

constexpr int kMaxSide = 1 << 14;
using Size = std::pair<int, int>;
using PictureArrays = std::tuple<Array<float>, Array<std::uint8_t>, Array<std::int32_t>, Size,
                                 std::optional<Array<std::uint8_t>>, bool, bool, bool>;
using LinkArrays = std::tuple<int, int, int, int, Array<double>, Array<float>, Array<int>,
                              Array<int>, Array<Evidence>>;

Grid checked_grid(Size size) {
  const auto [width, height] = size;
  require(width > 0 && height > 0 && width <= kMaxSide && height <= kMaxSide,
          "the working size is out of range");
  return region_grid(width, height);
}

int checked_variant(int code) {
  require(code >= 0 && code < 4, "a variant is a number from 0 to 3");
  return code;
}

Pixels plane_of(const Array<std::uint8_t>& pixels) {
  require(pixels.ndim() == 2, "the pixels must be a plane");
  const Grid grid = checked_grid({pixels.shape(1), pixels.shape(0)});
  return {pixels.data(), grid.width, grid.height};
}

Picture picture_of(const PictureArrays& arrays) {
  const auto& [keypoints, descriptors, isolation, size, pixels, typeset, smooth, printed] = arrays;
  const Grid grid = checked_grid(size);
  const int width = grid.width, height = grid.height;
  Picture picture{rows<Keypoint>(keypoints, "keypoints"),
                  rows<Descriptor>(descriptors, "descriptors"),
                  rows<std::int32_t>(isolation, "isolation"),
                  {nullptr, width, height},
                  typeset,
                  smooth && pixels.has_value(),
                  printed};
  require(picture.descriptors.size() == picture.keypoints.size() &&
              picture.isolation.size() == picture.keypoints.size(),
          "a picture needs one descriptor and one isolation for each keypoint");
  if (pixels) {
    require(pixels->ndim() == 2 && pixels->shape(0) == height && pixels->shape(1) == width,
            "the pixels must have the picture's size");
    picture.pixels.data = pixels->data();
  }
  return picture;
}

Array<double> to_matrix(const Matrix3& matrix) { return Array<double>({3, 3}, matrix.m.data()); }

Matrix3 matrix_of(const Array<double>& array) {
  require(rows<std::array<double, 3>>(array, "a matrix").size() == 3, "a matrix has three rows");
  Matrix3 matrix;
  std::copy_n(array.data(), 9, matrix.m.begin());
  return matrix;
}

LinkArrays to_arrays(Link link) {
  return {link.a,
          link.b,
          link.variant.code(),
          static_cast<int>(link.model),
          to_matrix(link.b_from_a),
          to_array<float>(std::move(link.matches)),
          to_array<int>(std::move(link.region_a)),
          to_array<int>(std::move(link.region_b)),
          Array<Evidence>(1, &link.evidence)};
}

Region region_of(const Array<int>& array, const Grid& grid) {
  const Span<int> cells = rows<int>(array, "a region");
  require(!cells.empty() && std::is_sorted(cells.begin(), cells.end()) && cells[0] >= 0 &&
              cells[cells.size() - 1] < grid.size(),
          "a region must list cells of its picture in order");
  return {cells.begin(), cells.end()};
}

Link link_of(const LinkArrays& arrays, const std::vector<Grid>& grids) {
  const auto& [a, b, variant, model, matrix, matches, region_a, region_b, evidence] = arrays;
  require(std::min(a, b) >= 0 && std::max(a, b) < static_cast<int>(grids.size()),
          "a link names a picture that does not exist");
  const Span<Match> points = rows<Match>(matches, "a link's matches");
  const Span<Evidence> values = rows<Evidence>(evidence, "a link's evidence");
  require(model >= 0 && model < 3 && !points.empty() && values.size() == 1, "a link is malformed");
  return {a,
          b,
          Variant::from_code(checked_variant(variant)),
          static_cast<Model>(model),
          matrix_of(matrix),
          {points.begin(), points.end()},
          region_of(region_a, grids[a]),
          region_of(region_b, grids[b]),
          values[0]};
}

Array<Proposal> propose_links(int picture, const Array<float>& keypoints,
                              const Array<Candidate>& matches) {
  const Span<Keypoint> own = rows<Keypoint>(keypoints, "keypoints");
  const Span<Candidate> candidates = rows<Candidate>(matches, "candidates");
  const std::vector<Proposal> proposals =
      without_gil(1, [&](const Execution&) { return propose(picture, own, candidates); });
  return Array<Proposal>(static_cast<py::ssize_t>(proposals.size()), proposals.data());
}

std::vector<LinkArrays> verify_pair(int number_a, const PictureArrays& a, int number_b,
                                    const PictureArrays& b, const Array<Proposal>& guesses,
                                    const std::optional<Array<std::uint8_t>>& closer) {
  Picture picture_a = picture_of(a);
  const Picture picture_b = picture_of(b);
  if (closer) picture_a.closer = plane_of(*closer);
  const Span<Proposal> proposals = rows<Proposal>(guesses, "proposals");
  for (const Proposal& proposal : proposals) checked_variant(proposal.variant);
  std::vector<LinkArrays> links;
  for (Link& link : without_gil(1, [&](const Execution&) {
         return verify(number_a, picture_a, number_b, picture_b, proposals);
       })) {
    links.push_back(to_arrays(std::move(link)));
  }
  return links;
}

Array<float> snap(const Array<float>& polygon, const Array<std::uint8_t>& pixels, float reach) {
  const Span<Point> corners = rows<Point>(polygon, "the polygon");
  require(reach > 0 && reach < kMaxSide, "the reach is out of range");
  const Pixels image = plane_of(pixels);
  const auto near = [](Point p) { return norm(p) < 4 * kMaxSide; };
  require(std::all_of(corners.begin(), corners.end(), near), "the polygon is out of range");
  return to_array<float>(without_gil(1, [&](const Execution&) {
    return snap_outline({corners.begin(), corners.end()}, image, reach);
  }));
}

py::array edges_of(const Array<std::uint8_t>& pixels,
                   const std::vector<Array<std::uint8_t>>& others,
                   const Array<std::uint8_t>& mask) {
  const Pixels own = plane_of(pixels), region = plane_of(mask);
  std::vector<Pixels> overlays;
  for (const auto& each : others) overlays.push_back(plane_of(each));
  const auto fits = [&](Pixels each) {
    return each.width == own.width && each.height == own.height;
  };
  require(fits(region) && std::all_of(overlays.begin(), overlays.end(), fits),
          "the planes must have one size");
  return to_array<std::uint8_t>(
             without_gil(1, [&](const Execution&) { return shared_edges(own, overlays, region); }))
      .reshape({own.height, own.width});
}

py::tuple sign_picture(const Array<std::uint8_t>& pixels) {
  const Pixels picture = plane_of(pixels);
  Signatures found = without_gil(1, [&](const Execution&) { return sign(picture); });
  return py::make_tuple(to_array<std::uint8_t>(std::move(found.descriptors)),
                        to_array<float>(std::move(found.frames)),
                        to_array<int>(std::move(found.queries)));
}

bool tell(const PictureArrays& arrays, bool has_features) {
  const Picture picture = picture_of(arrays);
  require(picture.smooth, "the picture must be smooth");
  return without_gil(1, [&](const Execution&) { return can_be_told(picture, has_features); });
}

// For each octave: the places, the waves, the descriptors and the map to a picture of that size.
py::list specks_of(const Array<std::uint8_t>& pixels, Size size) {
  const Pixels closer = plane_of(pixels);
  py::list octaves;
  for (Specks& specks : without_gil(1, [&](const Execution&) {
         std::vector<Specks> found;
         for (const Plane& plane : grain_of(closer)) found.push_back(find_specks(plane));
         return found;
       })) {
    const auto octave = static_cast<int>(octaves.size());
    octaves.append(py::make_tuple(to_array<float>(std::move(specks.places)),
                                  to_array<std::int8_t>(std::move(specks.waves)),
                                  to_array<std::uint8_t>(std::move(specks.descriptors)),
                                  to_matrix(from_octave(octave, closer, size.first, size.second))));
  }
  return octaves;
}

Array<Proposal> guess_clones(const Array<float>& where, const Array<std::int8_t>& what,
                             const Array<int>& alike, const Array<int>& apart, bool mirrored,
                             const Array<double>& matrix) {
  const Span<Point> places = rows<Point>(where, "places");
  const Span<Waves> waves = rows<Waves>(what, "waves");
  const Span<int> neighbours(alike.data(), alike.size()), distances(apart.data(), apart.size());
  const auto known = [&](int speck) { return speck < static_cast<int>(places.size()); };
  require(waves.size() == places.size() && alike.ndim() == 2 && alike.shape(0) == where.shape(0) &&
              apart.size() == alike.size() &&
              std::all_of(neighbours.begin(), neighbours.end(), known),
          "each speck needs its waves and a row of neighbours");
  const Matrix3 to_picture = matrix_of(matrix);
  const std::vector<Proposal> proposals = without_gil(1, [&](const Execution&) {
    return propose_clones(places, waves, {neighbours, distances}, mirrored, to_picture);
  });
  return Array<Proposal>(static_cast<py::ssize_t>(proposals.size()), proposals.data());
}

py::list group(const std::vector<Size>& sizes, const std::vector<LinkArrays>& arrays,
               std::int64_t features) {
  std::vector<Grid> grids;
  for (const Size& size : sizes) grids.push_back(checked_grid(size));
  std::vector<Link> links;
  for (const LinkArrays& link : arrays) links.push_back(link_of(link, grids));
  py::list patterns;
  for (Pattern& pattern : without_gil(1, [&](const Execution& execution) {
         return find_patterns(grids, links, features, execution);
       })) {
    py::list instances, used;
    for (auto& [picture, region, variant, from_first, visible] : pattern.instances) {
      instances.append(py::make_tuple(picture, to_array<int>(std::move(region)), variant.code(),
                                      to_matrix(from_first), visible));
    }
    for (auto& [link, a, b, score] : pattern.links) {
      used.append(py::make_tuple(to_arrays(std::move(link)), a, b, score));
    }
    patterns.append(py::make_tuple(pattern.score, instances, used));
  }
  return patterns;
}

}  // namespace

void bind_verified(py::module_ module) {
  PYBIND11_NUMPY_DTYPE(Point, x, y);
  PYBIND11_NUMPY_DTYPE(Match, a, b);
  PYBIND11_NUMPY_DTYPE(Matrix2, xx, xy, yx, yy);
  PYBIND11_NUMPY_DTYPE(Proposal, picture, variant, support, spare, dense, anchor, linear, radius);
  module.attr("PROPOSAL") = py::dtype::of<Proposal>();
  PYBIND11_NUMPY_DTYPE(Keypoint, x, y, scale, angle);
  PYBIND11_NUMPY_DTYPE(Candidate, feature, picture, variant, keypoint);
  PYBIND11_NUMPY_DTYPE(Evidence, surprise, differing, elsewhere, ground, frame, identical, compared,
                       cut, contrast, typeset, cloned);
  module.attr("CANDIDATE") = py::dtype::of<Candidate>();
  module.attr("EVIDENCE") = py::dtype::of<Evidence>();
  module.attr("REGION_CELL") = kRegionCell;
  module.attr("BURSTY_ISOLATION") = SignificanceOptions{}.bursty_isolation;
  module.attr("ISOLATION_RANK") = kIsolationRank;
  module.def("bin_order",
             [](int variant) { return bin_order(Variant::from_code(checked_variant(variant))); });
  module.attr("MIN_VOTES") = VoteOptions{}.min_support;
  module.def("propose", &propose_links);
  module.attr("SIGNATURE_ROWS") = kSignatureRows;
  module.def("sign", &sign_picture);
  module.def("can_be_told", &tell);
  module.attr("MIRRORED_SPECK") = mirrored_speck_order();
  module.def("specks", &specks_of);
  module.def("propose_clones", &guess_clones);
  module.def("verify", &verify_pair, py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
             py::arg("closer") = py::none());
  module.def("group", &group);
  module.def("shared_edges", &edges_of);
  module.def("snap", &snap);
}

}  // namespace cvpattern::bindings
