// The reference kernel, for any processor.
#include "search/kernel_parts.h"

namespace cvpattern::search {
namespace {

void pack(const Descriptor* const* columns, Panel& panel) {
  for (int lane = 0; lane < kLanes; ++lane) {
    std::memcpy(panel.bytes + lane * kDescriptorSize, columns[lane], kDescriptorSize);
    panel.terms[lane] = 0;
  }
}

struct Plain : PortableSteps {
  static void measure(const Row* rows, const Panel* panels, int panel_count, Tile& tile) {
    for (int row = 0; row < kTileRows; ++row) {
      std::fill_n(tile.minima[row], kLanes, kNoDistance);
      for (int column = 0; column < panel_count * kLanes; ++column) {
        const Panel& panel = panels[column / kLanes];
        const int lane = column % kLanes;
        Descriptor other;
        std::memcpy(&other, panel.bytes + lane * kDescriptorSize, kDescriptorSize);
        const std::int32_t distance =
            panel.groups[lane] == rows[row].group
                ? kNoDistance
                : panel.terms[lane] + squared_distance(*rows[row].descriptor, other);
        tile.distances[row * kTileColumns + column] = distance;
        tile.minima[row][lane] = std::min(tile.minima[row][lane], distance);
      }
    }
  }
};

}  // namespace

const Kernel kPlainKernel{"plain", pack, scan_with<Plain>, insert_portably};

}  // namespace cvpattern::search
