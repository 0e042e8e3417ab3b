// The part of a Log that serves a derivative of a forward derivative; see inner_tangents.hpp.
//
// The lanes are the outer derivatives of the numbers, those of their inner tangents, and the inner tangents themselves.
// Under a gradient, the last lane goes forwards with the call, and the other two come back in the sweep.
#include <algorithm>
#include <cmath>

#include "mpi/log.hpp"

namespace ebb::detail::mpi {

void Log::expect_tangent_call(const Bindings& inner, Arena& arena) {
  tangents_ = std::make_shared<TangentCall>(TangentCall{&arena, inner, {}});
  expects_tangent_call_ = true;
}

bool Log::takes_tangent_call() {
  if (!std::exchange(expects_tangent_call_, false)) return false;
  if (announced_) tangents_->outer = *announced_;
  return true;
}

std::size_t Log::lanes() const {
  if (!is_second_order_) return 1;
  return mode_ == Mode::forward ? 3 : 2;
}

void Log::start_second_order(std::shared_ptr<Exchange> exchange, const Operand& sent) {
  auto inner = std::make_shared<InnerTangents>(sent, *arena_, false);
  if (mode_ == Mode::forward)
    return exchange->start(Direction::forward, interleave({read(sent), inner->shadows(), inner->values()}), lanes());
  exchange->start(Direction::forward, inner->values(), 1);
  events_.push_back({Event::Kind::start, std::move(exchange), sent, nullptr, std::move(inner)});
}

void Log::finish_second_order(std::shared_ptr<Exchange> exchange, const Operand& received) {
  auto inner = std::make_shared<InnerTangents>(received, *arena_, true);
  std::vector<Numbers> arrived(3);
  if (exchange && mode_ == Mode::forward) arrived = split_lanes(take(*exchange, received), lanes());
  if (exchange && mode_ != Mode::forward) arrived.back() = exchange->finish(Direction::forward, 1);
  const bool has_tangents =
      std::any_of(arrived.back().begin(), arrived.back().end(), [](double any) { return any != 0; });
  if (has_tangents && received.bindings && !received.bindings->tangents)
    complain(
        received.bindings.get(),
        "its numbers come from an inner derivative, but are received outside it; make the same derivative calls on "
        "every rank");
  inner->set_values(arrived.back());
  if (mode_ == Mode::forward) {
    received.write(*arena_, arrived[0]);
    inner->set_shadows(arrived[1]);
  } else {
    events_.push_back({Event::Kind::finish, std::move(exchange), received, nullptr, std::move(inner)});
  }
}

void Log::reverse_second_order(const Event& event) {
  if (event.kind == Event::Kind::finish) {
    Numbers adjoints = interleave({read(event.operand), event.inner->shadows()});
    event.operand.write(*arena_, {});
    event.inner->set_shadows({});
    if (event.exchange) event.exchange->start(Direction::reverse, std::move(adjoints), lanes());
    return;
  }
  if (!event.exchange) return;
  std::vector<Numbers> adjoints(lanes(), Numbers(event.operand.length(), NAN));
  try {
    adjoints = split_lanes(take(*event.exchange, event.operand), lanes());
  } catch (const Error& error) {
    complain(event.operand.bindings.get(), error.what());
  }
  event.operand.add(*arena_, adjoints[0]);
  event.inner->add_to_shadows(std::move(adjoints[1]));
}

}  // namespace ebb::detail::mpi
