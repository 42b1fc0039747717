#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace cvpattern {

// For what comes from outside. In Python, it raises ValueError.
inline void require(bool condition, std::string_view message) {
  if (!condition) throw std::invalid_argument(std::string(message));
}

}  // namespace cvpattern
