// As in quicksort, a random pivot divides the nodes. The best chains from and to the pivot give the
// height at which each node meets it. Two nodes that meet lower than that have the same such
// height, and so does every node on the chains between them: each class of equal height is a
// smaller problem of its own.
#include "hierarchy/thinning.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <tuple>
#include <utility>

#include "common/random.h"
#include "common/span.h"

namespace cvpattern::hierarchy {
namespace {

// Nodes in ascending order, known to be together at `ceiling`.
struct Part {
  std::vector<int> nodes;
  double ceiling;
};

// The four nodes from `first` on. The last is repeated if there are too few.
std::array<int, 4> four_of(Span<int> nodes, std::size_t first) {
  std::array<int, 4> four;
  for (std::size_t k = 0; k < 4; ++k) four[k] = nodes[std::min(first + k, nodes.size() - 1)];
  return four;
}

// Both kinds of reader lower best[k] to the lightest arc between waiting[k] and the front.
struct ArcsFromFront {
  MatrixView matrix;

  void relax(Span<int> front, Span<int> waiting, double* best) const {
    for (std::size_t i = 0; i < front.size(); i += 4) {
      const std::array<int, 4> nodes = four_of(front, i);
      const auto row = [&](int k) { return matrix.row(nodes[k]); };
      const double *a = row(0), *b = row(1), *c = row(2), *d = row(3);
      for (std::size_t k = 0; k < waiting.size(); ++k) {
        const int j = waiting[k];
        best[k] = std::min(best[k], std::min(std::min(a[j], b[j]), std::min(c[j], d[j])));
      }
    }
  }
};

// Reading down a column misses the cache at every entry. A transposed copy, rounded down to 16
// bits, tells which few entries are worth reading.
class ArcsToFront {
 public:
  ArcsToFront(MatrixView matrix, Pacer& pacer)
      : matrix_(matrix),
        size_(matrix.rows),
        stride_((size_ + kBand - 1) / kBand * kBand),
        codes_(new Code[size_ * stride_]),
        lightest_(size_),
        worth_reading_(size_) {
    for (int top = 0; top < matrix.rows; top += kBand) {
      pacer.step(kBand * size_);
      std::array<const double*, kBand> rows;
      for (int i = 0; i < kBand; ++i) rows[i] = matrix.row(std::min(top + i, matrix.rows - 1));
      for (std::size_t j = 0; j < size_; ++j) {
        for (int i = 0; i < kBand; ++i) codes_[j * stride_ + top + i] = round_down(rows[i][j]);
      }
    }
    for (std::size_t node = 0; node < size_; ++node) {
      Code* column = &codes_[node * stride_];
      Code least = column[node] = std::numeric_limits<Code>::max();
      for (std::size_t i = 0; i < size_; ++i) least = std::min(least, column[i]);
      lightest_[node] = least;
    }
  }

  // False only if no arc into the node is lighter than `weight`.
  bool may_enter(int node, double weight) const { return lightest_[node] < round_up(weight); }

  void relax(Span<int> front, Span<int> waiting, double* best) {
    for (std::size_t i = 0; i < front.size(); i += 4) {
      const std::array<int, 4> nodes = four_of(front, i);
      const auto column = [&](int k) { return &codes_[nodes[k] * stride_]; };
      const Code *a = column(0), *b = column(1), *c = column(2), *d = column(3);
      // Listing first, without a branch, lets the slow reads overlap.
      std::size_t count = 0;
      for (std::size_t k = 0; k < waiting.size(); ++k) {
        const int j = waiting[k];
        worth_reading_[count] = static_cast<int>(k);
        count += std::min(std::min(a[j], b[j]), std::min(c[j], d[j])) < round_up(best[k]);
      }
      for (const int k : Span<int>(worth_reading_.data(), count)) {
        const int j = waiting[k];
        const Code least = std::min(std::min(a[j], b[j]), std::min(c[j], d[j]));
        const double* row = matrix_.row(j);
        // Entries that cannot be the lightest are swapped for one that is in the cache.
        const auto read = [&](int n) {
          const std::array<const double*, 2> places{&best[k], &row[nodes[n]]};
          return *places[column(n)[j] == least];
        };
        best[k] = std::min({best[k], read(0), read(1), read(2), read(3)});
      }
    }
  }

 private:
  // A value of at least 0 as a float of 8 + 8 bits, which saturates beyond 2^-128 and 2^128.
  // x < y implies round_down(x) < round_up(y). So that ties are not read, the converse holds if y
  // is 0, infinity or exactly a code.
  using Code = std::int16_t;
  static constexpr int kLeast = -32768, kMost = 32767;
  static constexpr int kBand = 32;  // rows transposed together
  static constexpr unsigned kDropped = 44;
  static constexpr int kOne = 1023 * 256, kZeroStep = -kOne, kInfiniteStep = 2047 * 256 - kOne;

  // The exponent and eight bits more, counted from those of 1.
  static int step(double value, std::uint64_t carry) {
    std::uint64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return static_cast<int>(((bits + carry) << 1U) >> (kDropped + 1)) - kOne;
  }
  static Code round_down(double value) {
    const int down = step(value, 0);
    return static_cast<Code>(std::min(std::max(down, kLeast), kMost - 1) + (down == kInfiniteStep));
  }
  static Code round_up(double value) {
    const int up = step(value, (std::uint64_t{1} << kDropped) - 1);
    return static_cast<Code>(std::min(std::max(up, kLeast + 1), kMost) - (up == kZeroStep));
  }

  MatrixView matrix_;
  std::size_t size_, stride_;
  std::unique_ptr<Code[]> codes_;
  std::vector<Code> lightest_;
  std::vector<int> worth_reading_;
};

// Sets cost[node] to the heaviest arc of the best chain within the part, or to its ceiling if that
// is less. This is Prim's algorithm, except that nodes stop waiting as soon as they are in reach.
template <class Arcs>
void sweep(Arcs& arcs, const Part& part, int pivot, std::vector<double>& cost, Pacer& pacer) {
  std::vector<int> waiting = part.nodes, front{pivot};
  std::vector<double> best(waiting.size(), part.ceiling);
  for (const int node : waiting) cost[node] = part.ceiling;

  double level = 0;
  while (!waiting.empty()) {
    const std::size_t taken = std::min<std::size_t>(front.size(), 16);
    pacer.step(taken * waiting.size());
    arcs.relax({&*(front.end() - taken), taken}, waiting, best.data());
    front.resize(front.size() - taken);
    if (front.empty()) level = std::max(level, *std::min_element(best.begin(), best.end()));
    if (level >= part.ceiling) return;
    std::size_t kept = 0;
    for (std::size_t k = 0; k < waiting.size(); ++k) {
      if (best[k] <= level) {
        cost[waiting[k]] = level;
        front.push_back(waiting[k]);
      } else {
        waiting[kept] = waiting[k];
        best[kept++] = best[k];
      }
    }
    waiting.resize(kept);
    best.resize(kept);
  }
}

}  // namespace

Network thin(MatrixView matrix, const Execution& execution) {
  Network network{matrix.rows, {}};
  std::vector<double> from(matrix.rows), to(matrix.rows);
  // Nodes that meet below their height also agree on which of their two chains sets it.
  const auto kind = [&](int node) {
    return std::tuple(std::max(from[node], to[node]), from[node] < to[node], to[node] < from[node]);
  };
  const auto before = [&](int a, int b) { return kind(a) < kind(b); };

  std::vector<Part> parts{{std::vector<int>(matrix.rows), kInfinity}};
  std::iota(parts[0].nodes.begin(), parts[0].nodes.end(), 0);
  Random random(0);
  Pacer pacer(execution);
  const ArcsFromFront outgoing{matrix};
  ArcsToFront incoming(matrix, pacer);
  while (!parts.empty()) {
    Part part = std::move(parts.back());
    parts.pop_back();
    std::vector<int>& nodes = part.nodes;
    const auto alone = [&](int node) { return !incoming.may_enter(node, part.ceiling); };
    nodes.erase(std::remove_if(nodes.begin(), nodes.end(), alone), nodes.end());
    if (nodes.size() < 2) continue;
    const auto chosen = nodes.begin() + random.below(nodes.size());
    const int pivot = *chosen;
    nodes.erase(chosen);
    sweep(outgoing, part, pivot, from, pacer);
    sweep(incoming, part, pivot, to, pacer);

    if (!std::is_sorted(nodes.begin(), nodes.end(), before)) {
      std::stable_sort(nodes.begin(), nodes.end(), before);
    }
    for (auto first = nodes.begin(); first != nodes.end();) {
      const auto last = std::upper_bound(first, nodes.end(), *first, before);
      const double height = std::max(from[*first], to[*first]);
      if (height < part.ceiling) {
        for (auto node = first; node != last; ++node) {
          network.arcs.push_back({pivot, *node, from[*node]});
          network.arcs.push_back({*node, pivot, to[*node]});
        }
      }
      parts.push_back({{first, last}, height});
      first = last;
    }
  }
  return network;
}

}  // namespace cvpattern::hierarchy
