// The partial derivatives of the functions that only CUDA has. The struct for __nv_rsqrt is NvRsqrt.
#pragma once

#include <ebb/detail/maths/elementals.hpp>

#ifdef __CUDA_ARCH__
#pragma clang force_cuda_host_device begin

namespace ebb::detail {

template <class T>
inline constexpr auto root_two_pi = static_cast<T>(2.50662827463100050241576528481104525L);

// clang-format off
namespace elementals {

struct NvAdd {
  template <class T> static T da(T, T, T) { return 1; }
  template <class T> static T db(T, T, T) { return 1; }
};
struct NvSub {
  template <class T> static T da(T, T, T) { return 1; }
  template <class T> static T db(T, T, T) { return -1; }
};
struct NvMul {
  template <class T> static T da(T, T b, T) { return b; }
  template <class T> static T db(T a, T, T) { return a; }
};
struct NvDiv {
  template <class T> static T da(T, T b, T) { return 1 / b; }
  template <class T> static T db(T, T b, T y) { return -y / b; }
};
struct NvRcp      { template <class T> static T dx(T, T y) { return -y * y; } };
struct NvRsqrt    { template <class T> static T dx(T, T y) { return T(-0.5) * y * y * y; } };
struct NvRcbrt    { template <class T> static T dx(T x, T y) { return -y / (3 * x); } };
struct NvSaturate { template <class T> static T dx(T x, T y) { return T(x == y); } };

struct NvSinpi { template <class T> static T dx(T x, T) { return pi<T> * cos(pi<T> * ::fmod(x, T(2))); } };
struct NvCospi { template <class T> static T dx(T x, T) { return -pi<T> * sin(pi<T> * ::fmod(x, T(2))); } };

struct NvErfinv     { template <class T> static T dx(T, T y) { return exp(y * y) / two_over_root_pi<T>; } };
struct NvErfcinv    { template <class T> static T dx(T x, T y) { return -NvErfinv::dx(x, y); } };
struct NvErfcx      { template <class T> static T dx(T x, T y) { return 2 * x * y - two_over_root_pi<T>; } };
struct NvNormcdf    { template <class T> static T dx(T x, T) { return exp(-x * x / 2) / root_two_pi<T>; } };
struct NvNormcdfinv { template <class T> static T dx(T, T y) { return root_two_pi<T> * exp(y * y / 2); } };

struct NvRhypot {
  template <class T> static T da(T a, T, T y) { return -a * y * y * y; }
  template <class T> static T db(T a, T b, T y) { return da(b, a, y); }
};
struct NvNorm3d {
  template <class T> static T da(T a, T b, T, T y) { return Hypot::da(a, b, y); }
  template <class T> static T db(T a, T b, T, T y) { return Hypot::da(b, a, y); }
  template <class T> static T dc(T a, T, T c, T y) { return Hypot::da(c, a, y); }
};
struct NvNorm4d {
  template <class T> static T da(T a, T b, T, T, T y) { return Hypot::da(a, b, y); }
  template <class T> static T db(T a, T b, T, T, T y) { return Hypot::da(b, a, y); }
  template <class T> static T dc(T a, T, T c, T, T y) { return Hypot::da(c, a, y); }
  template <class T> static T dd(T a, T, T, T d, T y) { return Hypot::da(d, a, y); }
};
struct NvRnorm3d {
  template <class T> static T da(T a, T b, T, T y) { return NvRhypot::da(a, b, y); }
  template <class T> static T db(T a, T b, T, T y) { return NvRhypot::da(b, a, y); }
  template <class T> static T dc(T a, T, T c, T y) { return NvRhypot::da(c, a, y); }
};
struct NvRnorm4d {
  template <class T> static T da(T a, T b, T, T, T y) { return NvRhypot::da(a, b, y); }
  template <class T> static T db(T a, T b, T, T, T y) { return NvRhypot::da(b, a, y); }
  template <class T> static T dc(T a, T, T c, T, T y) { return NvRhypot::da(c, a, y); }
  template <class T> static T dd(T a, T, T, T d, T y) { return NvRhypot::da(d, a, y); }
};

}  // namespace elementals
// clang-format on

}  // namespace ebb::detail

#pragma clang force_cuda_host_device end
#endif
