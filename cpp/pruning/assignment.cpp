#include "pruning/assignment.h"

#include <cstddef>
#include <limits>

namespace cvpattern::pruning {

double best_assignment(const std::vector<double>& weights, int size, const Execution& execution) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto weight = [&](std::size_t row, int column) { return weights[row * size + column]; };
  const int root = size;  // a spare column, which holds the row being placed
  std::vector<double> row_price(size), column_price(size + 1), slack;
  std::vector<int> owner(size + 1, -1), previous(size + 1);
  std::vector<char> reached;
  for (int row = 0; row < size; ++row) {
    execution.poll();
    owner[root] = row;
    slack.assign(size + 1, kInfinity);
    reached.assign(size + 1, false);
    int column = root;
    while (owner[column] >= 0) {
      reached[column] = true;
      const int from = owner[column];
      int next = root;
      for (int other = 0; other < size; ++other) {
        if (reached[other]) continue;
        const double cost = row_price[from] + column_price[other] - weight(from, other);
        if (cost < slack[other]) {
          slack[other] = cost;
          previous[other] = column;
        }
        if (next == root || slack[other] < slack[next]) next = other;
      }
      const double step = slack[next];
      for (int other = 0; other <= size; ++other) {
        if (reached[other]) {
          row_price[owner[other]] -= step;
          column_price[other] += step;
        } else {
          slack[other] -= step;
        }
      }
      column = next;
    }
    for (; column != root; column = previous[column]) owner[column] = owner[previous[column]];
  }
  double total = 0;
  for (int column = 0; column < size; ++column) total += weight(owner[column], column);
  return total;
}

}  // namespace cvpattern::pruning
