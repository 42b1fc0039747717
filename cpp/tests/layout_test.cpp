// Grounds, pieces of ink, and lines of type.
#include <gtest/gtest.h>

#include <random>

#include "layout/ground.h"
#include "layout/lines.h"
#include "layout/pieces.h"

namespace cvpattern {
namespace {

constexpr int kWidth = 37, kHeight = 23;

std::vector<std::uint8_t> random_mask(unsigned seed, unsigned percent) {
  std::mt19937 random(seed);
  std::vector<std::uint8_t> mask(kWidth * kHeight);
  for (std::uint8_t& value : mask) value = random() % 100 < percent ? 255 : 0;
  return mask;
}

// The obvious way: from each pixel that has no piece yet, fill all that it touches.
std::vector<int> filled(const std::vector<std::uint8_t>& mask) {
  std::vector<int> labels(mask.size(), -1);
  int count = 0;
  for (int first = 0; first < kWidth * kHeight; ++first) {
    if (mask[first] == 0 || labels[first] >= 0) continue;
    labels[first] = count;
    for (std::vector<int> open{first}; !open.empty();) {
      const int at = open.back();
      open.pop_back();
      for (int next = 0; next < kWidth * kHeight; ++next) {
        if (std::abs(next % kWidth - at % kWidth) > 1 ||
            std::abs(next / kWidth - at / kWidth) > 1 || mask[next] == 0 || labels[next] >= 0)
          continue;
        labels[next] = count;
        open.push_back(next);
      }
    }
    ++count;
  }
  return labels;
}

TEST(Pieces, AreThoseOfAFloodFill) {
  for (const unsigned percent : {0, 5, 30, 45, 70, 100}) {
    const auto mask = random_mask(percent, percent), other = random_mask(1, 50);
    const std::vector<int> labels = filled(mask);
    const Pieces pieces({mask.data(), kWidth, kHeight});
    const int count = *std::max_element(labels.begin(), labels.end()) + 1;
    ASSERT_EQ(pieces.all().size(), count);
    for (int number = 0; number < count; ++number) {
      int left = kWidth, top = kHeight, right = 0, bottom = 0, area = 0, down = 0, across = 0;
      int shared = 0;
      std::vector<std::uint8_t> chosen(count), own(mask.size());
      for (int at = 0; at < kWidth * kHeight; ++at) {
        if (labels[at] != number) continue;
        const int x = at % kWidth, y = at / kWidth;
        left = std::min(left, x), right = std::max(right, x + 1);
        top = std::min(top, y), bottom = y + 1;
        ++area;
        down += y == 0 || mask[at - kWidth] == 0;
        across += x == 0 || mask[at - 1] == 0;
        shared += other[at] != 0;
        own[at] = 255;
      }
      const Piece& p = pieces.all()[number];
      EXPECT_EQ(
          std::tie(p.left, p.top, p.width, p.height, p.area, p.entered_down, p.entered_across),
          std::tuple(left, top, right - left, bottom - top, area, down, across));
      EXPECT_EQ(pieces.count({other.data(), kWidth, kHeight})[number], shared);
      chosen[number] = 1;
      EXPECT_EQ(pieces.paint(chosen), own);
    }
  }
}

// Lines of dashes on a ground with that much grain; or, without lines, only the grain.
std::vector<Ground> grounds_of(int tone, int grain, bool lines) {
  constexpr int kSide = 300;
  std::mt19937 random(1);
  std::vector<std::uint8_t> pixels;
  for (int at = 0; at < kSide * kSide; ++at) {
    const bool ink = lines && at / kSide % 16 < 6 && random() % 3 == 0;
    pixels.push_back(ink ? 30 : tone - random() % (grain + 1));
  }
  return find_grounds({pixels.data(), kSide, kSide});
}

TEST(Ground, IsOneExactToneOrPaperWithLinesOnIt) {
  const auto exact = grounds_of(240, 0, true), paper = grounds_of(180, 14, true);
  ASSERT_EQ(exact.size(), 1);
  ASSERT_EQ(paper.size(), 1);
  EXPECT_TRUE(exact[0].drawn && exact[0].tone == 240);
  EXPECT_TRUE(!paper[0].drawn && paper[0].tone == 180);
  EXPECT_TRUE(grounds_of(255, 200, false).empty());
}

// Letters of two heights on one baseline.
std::vector<Mark> word(float left, float baseline, int letters, float crossings = 2) {
  std::vector<Mark> marks;
  for (int i = 0; i < letters; ++i) {
    const float height = i % 3 == 0 ? 15 : 10;
    marks.push_back({left + 10.F * i, baseline - height, 8, height, crossings});
  }
  return marks;
}

TEST(Lines, LettersOnOneBaselineAreALineAndAnInitialIsNot) {
  std::vector<Mark> marks = word(50, 20, 6), second = word(50, 40, 6);
  marks.insert(marks.end(), second.begin(), second.end());
  marks.push_back({10, 6, 34, 34, 2});
  EXPECT_EQ(find_lines(marks), (std::vector{0, 0, 0, 0, 0, 0, 6, 6, 6, 6, 6, 6, -1}));
}

TEST(Lines, BandsOrnamentsAndPairsAreNone) {
  for (const auto& marks : {word(0, 20, 6, 1), word(0, 20, 6, 5), word(0, 20, 2)})
    EXPECT_EQ(find_lines(marks), std::vector(marks.size(), -1));
}

}  // namespace
}  // namespace cvpattern
