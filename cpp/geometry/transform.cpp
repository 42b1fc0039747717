#include "geometry/transform.h"

namespace cvpattern {

Matrix3 Matrix3::affine(const Matrix2& linear, Match anchor) {
  const Point shift = anchor.b - linear(anchor.a);
  return {{linear.xx, linear.xy, shift.x, linear.yx, linear.yy, shift.y, 0, 0, 1}};
}

Matrix3 Matrix3::inverse() const {
  Matrix3 result{{m[4] * m[8] - m[5] * m[7], m[2] * m[7] - m[1] * m[8], m[1] * m[5] - m[2] * m[4],
                  m[5] * m[6] - m[3] * m[8], m[0] * m[8] - m[2] * m[6], m[2] * m[3] - m[0] * m[5],
                  m[3] * m[7] - m[4] * m[6], m[1] * m[6] - m[0] * m[7], m[0] * m[4] - m[1] * m[3]}};
  const double determinant = m[0] * result.m[0] + m[1] * result.m[3] + m[2] * result.m[6];
  for (double& value : result.m) value /= determinant;
  return result;
}

Matrix3 operator*(const Matrix3& second, const Matrix3& first) {
  Matrix3 product;
  for (int row = 0; row < 9; row += 3) {
    for (int column = 0; column < 3; ++column) {
      product.m[row + column] = second.m[row] * first.m[column] +
                                second.m[row + 1] * first.m[3 + column] +
                                second.m[row + 2] * first.m[6 + column];
    }
  }
  return product;
}

}  // namespace cvpattern
