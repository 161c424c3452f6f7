#include "harness.hpp"

#include <Random123/philox.h>
#include <Random123/threefry.h>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <Eigen/LU>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>

namespace {

float with_glm(int i) {
  const glm::vec3 v(fraction(i), fraction(i + 1) + 1, fraction(i + 2));
  const glm::mat4 m = glm::rotate(glm::translate(glm::mat4(1), v), fraction(i + 3), glm::normalize(v));
  const glm::vec3 bounced =
      glm::reflect(glm::vec3(glm::inverse(m) * glm::vec4(1, 2, 3, 1)), glm::vec3(0, 1, 0));
  return glm::length(glm::cross(glm::angleAxis(0.5F, glm::vec3(0, 0, 1)) * bounced, v)) +
         glm::smoothstep(0.0F, 2.0F, v.y);
}
TEST(OtherLibraries, Glm) { EXPECT_TRUE(runs_as_on_host<with_glm>(1e-5)); }

template <class T>
Eigen::Matrix<T, 3, 3> well_conditioned(int seed) {
  Eigen::Matrix<T, 3, 3> m;
  for (int k = 0; k < 9; ++k) m(k / 3, k % 3) = fraction(seed * 9 + k);
  return m * m.transpose() + Eigen::Matrix<T, 3, 1>(1, 3, 6).asDiagonal().toDenseMatrix();
}

double solve(int i) {
  const Eigen::Matrix3d a = well_conditioned<double>(i);
  const Eigen::Vector3d b(1, 2, i % 5);
  return (a.inverse() * b).sum() + a.llt().solve(b).norm() + a.partialPivLu().solve(b).x() +
         a.householderQr().solve(b).y();
}

float decompose(int i) {
  const Eigen::Matrix3f a = well_conditioned<float>(i);
  return Eigen::JacobiSVD<Eigen::Matrix3f>(a).singularValues()(0) +
         Eigen::SelfAdjointEigenSolver<Eigen::Matrix3f>(a).eigenvalues()(1);
}

KILN_KERNEL void transform_points(std::span<Eigen::Vector4f> points, const Eigen::Matrix4f& matrix) {
  Eigen::Vector4f& point = points[kiln::thread_id().x];
  point = matrix * point;
}

TEST(OtherLibraries, Eigen) {
  EXPECT_TRUE(runs_as_on_host<solve>(1e-12));
  EXPECT_TRUE(runs_as_on_host<decompose>(1e-4));
  const auto point = [](int i) { return Eigen::Vector4f(static_cast<float>(i), 1, 2, 1); };
  const Eigen::Matrix4f matrix = Eigen::Affine3f(Eigen::Translation3f(1, 2, 3)).matrix();
  auto points = tabulate(77, point);
  kiln::launch<transform_points>(points, matrix);
  for (int i = 0; i < 77; ++i) EXPECT_TRUE(points[i] == point(i) + Eigen::Vector4f(1, 2, 3, 0)) << i;
}

std::uint64_t counter_based(int i) {
  const auto counter = static_cast<std::uint32_t>(i);
  const auto narrow = r123::Philox4x32()({{counter, 1, 2, 3}}, {{7, 8}});
  const auto wide = r123::Philox2x64()({{counter, 5}}, {{9}});
  return narrow[0] ^ narrow[3] ^ wide[0] ^ wide[1] ^ r123::Threefry2x64()({{counter, 0}}, {{1, 2}})[1];
}
TEST(OtherLibraries, Random123) { EXPECT_TRUE(runs_as_on_host<counter_based>()); }

}  // namespace
