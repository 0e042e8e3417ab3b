// Specialises std::complex for the drop-in's numbers, so that it converts from plain numbers as it does in CoDiPack.
#pragma once

#include <complex>
#include <ebb/detail/tape/number.hpp>

namespace codi {
template <class TapeType>
class ActiveType;
}  // namespace codi

template <class Tape>
class std::complex<codi::ActiveType<Tape>> {  // NOLINT(bugprone-std-namespace-modification)
  using Part = codi::ActiveType<Tape>;

  template <class T>
  using IfPart = enable_if_t<ebb::detail::maths::is_operand_of<Part, T>, int>;

 public:
  using value_type = Part;

  complex() = default;
  complex(const Part& re, const Part& im) : re_(re), im_(im) {}

  template <class T, IfPart<T> = 0>
  complex(const T& re) : re_(re) {}

  template <class T>
  complex(const complex<T>& z) : re_(z.real()), im_(z.imag()) {}

  [[nodiscard]] Part real() const { return re_; }
  [[nodiscard]] Part imag() const { return im_; }
  void real(const Part& re) { re_ = re; }
  void imag(const Part& im) { im_ = im; }

  // NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the functions of libstdc++ call it
  [[nodiscard]] complex __rep() const { return *this; }

  // An operand may be a part of this number, so each result is complete before it is assigned.
  template <class T, IfPart<T> = 0>
  complex& operator*=(const T& x) {
    return *this = complex(re_ * x, im_ * x);
  }
  template <class T, IfPart<T> = 0>
  complex& operator/=(const T& x) {
    return *this = complex(re_ / x, im_ / x);
  }

  complex& operator+=(const complex& z) { return *this = complex(re_ + z.re_, im_ + z.im_); }
  complex& operator-=(const complex& z) { return *this = complex(re_ - z.re_, im_ - z.im_); }
  complex& operator*=(const complex& z) {
    return *this = complex((re_ * z.re_) - (im_ * z.im_), (re_ * z.im_) + (im_ * z.re_));
  }

  /// Scales by the divisor's length first, so that its square cannot overflow.
  complex& operator/=(const complex& z) {
    const Part length = hypot(z.re_, z.im_);
    return (*this *= complex(z.re_ / length, -z.im_ / length)) /= length;
  }

 private:
  Part re_;
  Part im_;
};

namespace codi {

/// CoDiPack's own name for a complex number.
template <class Part>
struct ActiveComplex : std::complex<Part> {
  using std::complex<Part>::complex;
  ActiveComplex() = default;
  ActiveComplex(const std::complex<Part>& z) : std::complex<Part>(z) {}
};

}  // namespace codi
