// Code that works on the representation of a number.
#include <atomic>
#include <cstdint>
#include <cstring>
#include <ebb/ebb.hpp>

double assembly(double x) {
  asm("sqrtsd %0, %0" : "+x"(x));  // error: inline assembly
  return x;
}

float inverse_root(float x) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &x, sizeof bits);
  bits = 0x5f3759df - (bits >> 1);  // error: integer arithmetic on the bits
  std::memcpy(&x, &bits, sizeof bits);
  return x;
}
// also: the number depends on 'x'

double truncated(double x) {
  union {
    double number;
    std::uint64_t bits;
  } both{x};
  both.bits &= ~std::uint64_t{0xffff};  // error: integer arithmetic on the bits
  return both.number;
}

void flipped_in_place(double* x) {
  *reinterpret_cast<std::uint64_t*>(x) ^= std::uint64_t{1} << 63;  // error: the bits // error: the bytes
}

float rough_logarithm(float x) {
  return static_cast<float>(__builtin_bit_cast(std::int32_t, x)) * 1e-7F;  // error: the bits
}

void copied_by_bytes(double* to, const double* from, int bytes) {
  for (int i = 0; i < bytes; ++i) {
    const unsigned char byte = reinterpret_cast<const unsigned char*>(from)[i];  // error: read in parts
    reinterpret_cast<unsigned char*>(to)[i] = byte;                              // error: the bytes
  }
}

void halved_in_bulk(double* x, int n) {
  std::uint64_t bits[8];
  std::memcpy(bits, x, n * sizeof(double));
  for (int i = 0; i < n; ++i) bits[i] -= std::uint64_t{1} << 52;  // error: the bits
  std::memcpy(x, bits, n * sizeof(double));
}

double exchanged(std::atomic<double>& shared, double x) {
  return shared.exchange(x);  // error: atomic
}

double quadruple(double x) {
  const __float128 wide = x;  // error: in this type
  return static_cast<double>(wide * wide);
}

struct Pair {
  int first;
  int second;
};

double join(Pair before, Pair after) {
  const int halves[] = {before.second, after.first};
  double whole = 0;
  std::memcpy(&whole, halves, sizeof whole);
  return whole;
}

double through_straddling_members(double x) {
  struct Members {
    int start;
    Pair before;
    Pair after;
  };
  union {
    double numbers[3];
    Members members;
  } both{};
  both.numbers[1] = x * x;
  return join(both.members.before, both.members.after);  // error: read in parts
}

void request() {
  ebb::gradient(through_straddling_members);
  ebb::gradient(assembly);
  ebb::gradient(inverse_root);
  ebb::jvp(truncated);
  ebb::gradient(flipped_in_place);
  ebb::gradient(rough_logarithm);
  ebb::gradient(copied_by_bytes);
  ebb::gradient(halved_in_bulk);
  ebb::gradient(exchanged);
  ebb::gradient(quadruple);
}
