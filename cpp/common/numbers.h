// Constants that C++17 lacks: M_PI and its kin are POSIX's, and are missing on Windows.
#pragma once

namespace cvpattern {

inline constexpr double kPi = 3.14159265358979323846;
inline constexpr double kSqrtHalf = 0.70710678118654752440;

}  // namespace cvpattern
