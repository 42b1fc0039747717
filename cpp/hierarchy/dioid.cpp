#include "hierarchy/dioid.h"

#include <algorithm>
#include <cstdint>

#include "common/compiler.h"

namespace cvpattern::hierarchy {
namespace {

class BitMatrix {
 public:
  explicit BitMatrix(std::size_t size) : words_((size + 63) / 64), bits_(size * words_) {}

  bool test(std::size_t i, std::size_t j) const {
    return (bits_[i * words_ + j / 64] >> (j % 64)) & 1U;
  }
  void set(std::size_t i, std::size_t j) {
    bits_[i * words_ + j / 64] |= std::uint64_t{1} << (j % 64);
  }

  // Visits the columns set in row `in` but not in row `not_in`. `visit` may set them there.
  template <class Visit>
  void for_each_difference(int in, int not_in, const Visit& visit) const {
    for (std::size_t word = 0; word < words_; ++word) {
      std::uint64_t bits = bits_[in * words_ + word] & ~bits_[not_in * words_ + word];
      for (; bits != 0; bits &= bits - 1) visit(static_cast<int>(word * 64) + lowest_bit(bits));
    }
  }

 private:
  std::size_t words_;
  std::vector<std::uint64_t> bits_;
};

}  // namespace

std::vector<double> dioid_product(MatrixView a, MatrixView b, const Execution& execution) {
  constexpr int kBlock = 8;  // rows of the product that share one pass over b
  const std::size_t columns = b.columns;
  std::vector<double> product(a.rows * columns, kInfinity);
  parallel_for((a.rows + kBlock - 1) / kBlock, execution, [&](std::size_t block, int) {
    const int first = static_cast<int>(block) * kBlock;
    for (int k = 0; k < a.columns; ++k) {
      const double* second = b.row(k);
      for (int i = first; i < std::min(first + kBlock, a.rows); ++i) {
        const double weight = a.row(i)[k];
        if (weight == kInfinity) continue;
        double* out = product.data() + i * columns;
        for (std::size_t j = 0; j < columns; ++j) {
          out[j] = std::min(out[j], std::max(weight, second[j]));
        }
      }
    }
  });
  return product;
}

// Adds the arcs lightest first. A pair's value is the weight of the arc that first connects it.
std::vector<double> dioid_closure(Network network, const Execution& execution) {
  const std::size_t size = network.size;
  std::vector<double> closure(size * size, kInfinity);
  BitMatrix reaches(size), reached_by(size);
  std::size_t unconnected = size * size;
  Pacer pacer(execution);
  const auto connect = [&](int from, int to, double weight) {
    reaches.set(from, to);
    reached_by.set(to, from);
    closure[from * size + to] = weight;
    --unconnected;
    pacer.step(1 + size / 64);
  };
  for (int node = 0; node < network.size; ++node) connect(node, node, 0);
  sort_arcs(network.arcs, execution, [&](const Arc* arc, const Arc* last) {
    for (; arc != last; ++arc) {
      if (reaches.test(arc->from, arc->to)) continue;
      reached_by.for_each_difference(arc->from, arc->to, [&](int from) {
        reaches.for_each_difference(arc->to, from, [&](int to) { connect(from, to, arc->weight); });
      });
    }
    return unconnected > 0;
  });
  return closure;
}

}  // namespace cvpattern::hierarchy
