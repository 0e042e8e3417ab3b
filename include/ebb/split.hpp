// Reverse mode in two steps: `ebb::split` runs the function now, and its Context runs the reverse sweep later.
#pragma once

#include <ebb/detail/requests/request.hpp>
#include <ebb/detail/requests/result.hpp>

namespace ebb {
namespace detail {

template <class F, class Signature>
struct SplitCall;

/// The part of a Context that does not depend on the result's type.
class Recording {
 public:
  using Propagate = void(void* frame, Arena* arena);

  Recording() = default;

  Recording(Recording&& other) noexcept
      : arena_(std::move(other.arena_)),
        pairings_(std::move(other.pairings_)),
        frame_(other.frame_),
        propagate_(std::exchange(other.propagate_, nullptr)) {}

  Recording& operator=(Recording&& other) noexcept {
    arena_ = std::move(other.arena_);
    pairings_ = std::move(other.pairings_);
    frame_ = other.frame_;
    propagate_ = std::exchange(other.propagate_, nullptr);
    return *this;
  }

  ~Recording() = default;

  /// Returns the size of the stored values and shadows, in bytes.
  [[nodiscard]] std::size_t bytes() const noexcept { return arena_.bytes(); }

 protected:
  void require_content() const {
    if (!propagate_) fail("this ebb::Context is empty or was moved from; get one from ebb::split(f).primal");
  }

  template <class Seed>
  void sweep(const Seed& add_seed) {
    require_content();
    pairings_.each(&Pairing::before_propagate, arena_);
    add_seed(arena_);
    propagate_(frame_, &arena_);
    pairings_.each(&Pairing::after_propagate, arena_);
    arena_.clear_looked_up();
    arena_.repeat_failure();
  }

 private:
  template <class, class>
  friend struct SplitCall;
  template <class, Mode, class>
  friend struct KernelCall;

  Arena arena_;
  Pairings pairings_;
  void* frame_ = nullptr;
  Propagate* propagate_ = nullptr;
};

}  // namespace detail

/// Holds everything that the reverse sweep of one call needs. The adjoints must outlive it, but the arguments need not.
template <class R>
class Context : detail::Recording {
 public:
  using Recording::bytes;

  /// Adds the derivative of `seed` times the result to the input adjoints, and consumes the output adjoints.
  void propagate(const R& seed) {
    sweep([&](detail::Arena& arena) {
      if constexpr (std::is_floating_point_v<R>) {
        *reinterpret_cast<R*>(result_.shadow) += seed;
      } else {
        shape_->for_each(seed, [&](auto number, auto* address) { result_.of(arena, address) += number; });
      }
    });
  }

 private:
  template <class, class>
  friend struct detail::SplitCall;

  detail::ResultShadow result_;
  std::unique_ptr<detail::Snapshot<R>> shape_;
};

template <>
class Context<void> : detail::Recording {
 public:
  using Recording::bytes;

  /// Runs the reverse sweep, which consumes the output adjoints and adds to the input adjoints.
  void propagate() {
    sweep([](detail::Arena&) {});
  }

 private:
  template <class, class>
  friend struct detail::SplitCall;
  template <class, detail::Mode, class>
  friend struct detail::KernelCall;
};

/// The result of `split(f).primal`: the function's value, and the Context for its reverse sweep.
template <class T>
struct ValueAndContext {
  T value;
  Context<T> context;
};

namespace detail {

template <class F, class R, class... Parameters>
struct SplitCall<F, R(Parameters...)> {
  static constexpr Mode mode = Mode::split;
  using Value = ValueOf<R>;
  using Returned = std::conditional_t<std::is_void_v<Value>, Context<void>, ValueAndContext<Value>>;
  using Signature = Returned(Parameters..., AdjointOf<Parameters>...);

  template <class Request, class... Bounds>
  static void record(Recording& recording, F* f, Bounds&... bounds) {
    recording.frame_ = Request::template run<void*>(recording.arena_, nullptr, f, bounds...);
    recording.arena_.check_limit();
    recording.propagate_ = reinterpret_cast<Recording::Propagate*>(Request::template generated<Part::propagate>());
  }

  template <class Site>
  static Returned entry(F* f, Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    using Request = Thunk<Site, mode, F, R, Parameters...>;
    const auto call = [f](auto... bounds) -> Returned {
      Context<Value> context;
      (bounds.pair_adjoint(context.pairings_), ...);
      if constexpr (std::is_void_v<Value>) {
        record<Request>(context, f, bounds...);
        context.pairings_.each(&Pairing::after_primal, false);
        return context;
      } else {
        Result<Value> result(Request::facts(), sizeof...(Parameters), context.arena_.allocate_shadow(sizeof(Value)));
        record<Request>(context, f, bounds..., result);
        Value& value = result.get();
        context.pairings_.each(&Pairing::after_primal, false);
        context.result_ = result.locator();
        if constexpr (!std::is_floating_point_v<Value>)
          context.shape_ = std::make_unique<Snapshot<Value>>(result.subject(), value);
        return {std::move(value), std::move(context)};
      }
    };
    return with_bound<Parameters...>(std::index_sequence_for<Parameters...>{}, Request::facts(), call, arguments...,
                                     adjoints...);
  }
};

template <class Primal>
struct Split {
  explicit Split(Primal first_half) : primal(std::move(first_half)) {}

  /// `primal(arguments..., adjoints...)` returns the value and a Context, or for void the Context alone.
  Primal primal;
};

template <template <class, class> class Call, class Chosen, class F>
using SplitOf = Split<DerivativeOf<Call, Chosen, F>>;

}  // namespace detail

/// `split(f, names).primal(arguments..., adjoints...)` runs f and keeps what its reverse sweep needs.
EBB_DETAIL_REQUEST(, detail, split, SplitOf, SplitCall)

}  // namespace ebb
