#include "warp.hpp"

#include <algorithm>
#include <functional>

#include "lanes.hpp"

namespace emulator {
namespace {

std::uint64_t with_predicate(std::uint32_t value, bool predicate) { return value | (std::uint64_t{predicate} << 32); }

/// `bounds` holds the lane that a segment may reach at most in its low bits, and from bit 8 those that name the
/// segment.
std::uint64_t shuffle(int lane, unsigned members, const WarpRequests& requests) {
  const WarpRequest& own = requests[lane];
  const int operand = static_cast<int>(own.lane % warp_size);
  const int segment_bits = static_cast<int>((own.bounds >> 8) % warp_size);
  const int segment = lane & segment_bits;
  const int limit = segment | (static_cast<int>(own.bounds % warp_size) & ~segment_bits);
  int source = segment | (operand & ~segment_bits);
  if (own.operation == WarpOperation::shuffle_up) source = lane - operand;
  if (own.operation == WarpOperation::shuffle_down) source = lane + operand;
  if (own.operation == WarpOperation::shuffle_xor) source = lane ^ operand;
  const bool is_in_range = own.operation == WarpOperation::shuffle_up ? source >= limit : source <= limit;
  if (!is_in_range) source = lane;
  constexpr std::uint32_t undefined = garbage * 0x01010101U;
  return with_predicate((members & bit_of(source)) != 0 ? requests[source].value : undefined, is_in_range);
}

template <class Number, class Combine>
std::uint32_t reduce(unsigned members, const WarpRequests& requests, const Combine& combine) {
  auto result = static_cast<Number>(requests[first_of(members)].value);
  for_each_lane(members & (members - 1),
                [&](unsigned lane) { result = combine(result, static_cast<Number>(requests[lane].value)); });
  return result;
}

}  // namespace

std::uint64_t result_for(unsigned lane, unsigned members, const WarpRequests& requests) {
  const auto holding = [&](std::uint64_t value) {
    return lanes_where(members, [&](unsigned other) { return requests[other].value == value; });
  };
  const auto peers = [&] { return holding(requests[lane].value); };
  switch (requests[lane].operation) {
    using enum WarpOperation;
    case barrier:
    case active_mask:
      return members;
    case shuffle_index:
    case shuffle_up:
    case shuffle_down:
    case shuffle_xor:
      return shuffle(static_cast<int>(lane), members, requests);
    case ballot:
      return holding(1);
    case all:
      return holding(0) == 0;
    case any:
      return holding(1) != 0;
    case uniform:
      return peers() == members;
    case match_any:
      return peers();
    case match_all:
      return peers() == members ? with_predicate(members, true) : 0;
    case sum:
      return reduce<unsigned>(members, requests, std::plus<>());
    case min:
      return reduce<int>(members, requests, std::ranges::min);
    case max:
      return reduce<int>(members, requests, std::ranges::max);
    case unsigned_min:
      return reduce<unsigned>(members, requests, std::ranges::min);
    case unsigned_max:
      return reduce<unsigned>(members, requests, std::ranges::max);
    case bits_and:
      return reduce<unsigned>(members, requests, std::bit_and<>());
    case bits_or:
      return reduce<unsigned>(members, requests, std::bit_or<>());
    case bits_xor:
      return reduce<unsigned>(members, requests, std::bit_xor<>());
  }
  __builtin_unreachable();
}

}  // namespace emulator
