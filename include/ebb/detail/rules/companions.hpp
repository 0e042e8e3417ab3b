// Builds the tangents and adjoints that a rule is given. An argument's tangent or adjoint is called its *companion*.
//
// A shadow is not a C++ object: it holds no sizes, and may be spread over the arena's table. So a rule gets an object
// of the argument's own type, and numbers are copied between that object and the shadow.
#pragma once

#include <ebb/abi/foreign.hpp>
#include <ebb/adjoint.hpp>
#include <ebb/detail/objects/shadow_finder.hpp>

namespace ebb::detail {

[[noreturn]] void fail_in_rule(Arena& arena, const ForeignCall& call, const char* problem);

/// The stage that a rule's adaptor has reached, which determines what work an error leaves undone.
enum class RuleStage : std::uint8_t { preparing, running, finishing, only_numbers };
extern __thread RuleStage rule_stage;

using Adaptor = void*(Arena& arena, const ForeignCall& call, const void* target, void* const* arguments,
                      void* const* shadows);

/// Runs an adaptor. After an error of Ebb's own, the caller goes on with the function's plain result.
void* follow_rule(Adaptor* adaptor, Arena& arena, const ForeignCall& call, const void* target, void* const* arguments,
                  void* const* shadows);

/// One argument of a call of a rule.
struct Given {
  Arena& arena;
  const ForeignCall& call;
  std::size_t index;
  void* primal;
  void* shadow;
  std::optional<std::size_t> extent;

  [[nodiscard]] Subject subject() const { return {call.place, static_cast<int>(index)}; }
  [[nodiscard]] bool is_writable() const { return contains(call.writable, index); }
  [[nodiscard]] bool is_looked_up() const {
    return primal && !shadow && contains(call.active & (call.looked_up | (arena.traces() ? call.outside : 0)), index);
  }
  [[nodiscard]] void* direct() const { return contains(call.active, index) ? shadow : nullptr; }
  [[noreturn]] void fail(const char* problem) const { fail_in_rule(arena, call, problem); }
};

/// The steps that copy one argument's tangent or adjoint, in the order in which they happen. Forward mode takes the
/// first two, and reverse mode the other three.
struct Companion {
  void load_tangent(Arena&) {}
  void store_tangent(Arena&) {}
  void after_primal() {}
  void before_propagate(Arena&) {}
  void after_propagate(Arena&) {}

  /// Visits each number of the tangent, for a sparsity pattern.
  template <class Use>
  void for_each(const Given&, const Use&) {}
  void take_exit_shape() {}
};

struct NoCompanion : Companion {
  explicit NoCompanion(const Given&) {}
  static void* get() { return nullptr; }
};

template <class T>
class NumberCompanion : public Companion {
 public:
  explicit NumberCompanion(const Given& given)
      : shadow_(given.is_looked_up() ? given.arena.look_up(given.primal, plane_of<T>) : given.direct()) {}

  void* get() { return shadow_; }

  template <class Use>
  void for_each(const Given& /*given*/, const Use& use) {
    if (shadow_) use(*static_cast<T*>(shadow_));
  }

 private:
  void* shadow_;
};

/// The tangent or adjoint of a raw pointer: its shadow, or else a buffer for numbers that are looked up by address.
template <class T>
class ArrayCompanion : public Companion {
  using Number = std::conditional_t<std::is_floating_point_v<T>, T, double>;

 public:
  explicit ArrayCompanion(const Given& given)
      : primal_(static_cast<Number*>(given.primal)), shadow_(given.direct()), is_writable_(given.is_writable()) {
    if (!given.is_looked_up()) return;
    if (!given.extent || !std::is_floating_point_v<T>)
      given.fail(
          "is given a pointer to a global, a workspace or a reshaped container, whose derivatives are not in one "
          "array; give the rule a function 'extents', or pass a local copy");
    buffer_.resize(*given.extent);
    shadow_ = buffer_.data();
  }

  void* get() { return shadow_; }

  template <class Use>
  void for_each(const Given& given, const Use& use) {
    if (shadow_ && (!given.extent || !std::is_floating_point_v<T>))
      given.fail(
          "does not say how many numbers it reads, which a sparsity pattern needs; give it a function 'extents'");
    for (std::size_t i = 0; shadow_ && i < given.extent; ++i) use(static_cast<Number*>(shadow_)[i]);
  }

  void load_tangent(Arena& arena) {
    each(arena, [](Number& own, Number& shadow) { own = shadow; });
  }
  void store_tangent(Arena& arena) {
    if (is_writable_) each(arena, [](Number& own, Number& shadow) { shadow = own; });
  }
  void before_propagate(Arena& arena) {
    if (is_writable_) each(arena, [](Number& own, Number& shadow) { own = std::exchange(shadow, 0); });
  }
  void after_propagate(Arena& arena) {
    each(arena, [](Number& own, Number& shadow) { shadow += std::exchange(own, 0); });
  }

 private:
  template <class Use>
  void each(Arena& arena, const Use& use) {
    for (std::size_t i = 0; i < buffer_.size(); ++i) use(buffer_[i], looked_up(arena, primal_ + i));
  }

  Number* primal_;
  void* shadow_;
  bool is_writable_;
  std::vector<Number> buffer_;
};

template <class T>
class ObjectCompanion : public Companion {
 public:
  explicit ObjectCompanion(const Given& given)
      : subject_(given.subject()),
        primal_(static_cast<T*>(given.primal)),
        is_writable_(given.is_writable()),
        finder_(given.arena, given.primal, sizeof(T), given.shadow) {
    if (!given.direct() && !given.is_looked_up()) return;
    entry_.emplace(subject_, *primal_, finder_);
    own_.emplace(*primal_, &views_);
  }

  void* get() { return own_ ? std::addressof(own_->get()) : nullptr; }

  template <class Use>
  void for_each(const Given& /*given*/, const Use& use) {
    if (own_) for_each_number(subject_, own_->get(), own_->get(), [&](auto& own, auto&) { use(own); });
  }

  void take_exit_shape() {
    after_primal();
    if (exit_) exit_->lend_shape(own_->get());
  }

  void load_tangent(Arena&) {
    if (own_) entry_->for_each(own_->get(), [](auto& own, auto* shadow) { own = *shadow; });
  }
  void store_tangent(Arena&) {
    after_primal();
    if (exit_) exit_->for_each(own_->get(), [](auto& own, auto* shadow) { *shadow = own; });
  }
  void after_primal() {
    finder_.expect_new_pointers();
    if (own_ && is_writable_) exit_.emplace(subject_, *primal_, finder_);
  }
  void before_propagate(Arena&) {
    if (!exit_) return;
    exit_->lend_shape(own_->get());
    exit_->for_each(own_->get(), [](auto& own, auto* shadow) { own = std::exchange(*shadow, 0); });
  }
  void after_propagate(Arena&) {
    if (!own_) return;
    entry_->lend_shape(own_->get(), true);
    entry_->for_each(own_->get(), [](auto& own, auto* shadow) { *shadow += std::exchange(own, 0); });
  }

 private:
  Subject subject_;
  T* primal_;
  bool is_writable_;
  ShadowFinder finder_;
  ViewStorage views_;
  std::optional<Zeros<T>> own_;
  std::optional<ShadowSnapshot<T>> entry_;
  std::optional<ShadowSnapshot<T>> exit_;
};

template <class Parameter>
auto* companion_pointer() {
  using Object = std::remove_cv_t<ObjectOf<Parameter>>;
  using Target =
      std::remove_cv_t<std::conditional_t<std::is_pointer_v<Parameter>, std::remove_pointer_t<Object>, Object>>;
  if constexpr (!has<Size, Target>) {
    return static_cast<std::conditional_t<std::is_function_v<Target>, NoCompanion, ArrayCompanion<void>>*>(nullptr);
  } else if constexpr (shape_of<Target>() == Shape::passive || std::is_empty_v<Target>) {
    return static_cast<NoCompanion*>(nullptr);
  } else if constexpr (std::is_pointer_v<Parameter> ? std::is_trivially_copyable_v<Target>
                                                    : std::is_pointer_v<Target>) {
    return static_cast<ArrayCompanion<Target>*>(nullptr);
  } else if constexpr (std::is_floating_point_v<Target>) {
    return static_cast<NumberCompanion<Target>*>(nullptr);
  } else {
    return static_cast<ObjectCompanion<Target>*>(nullptr);
  }
}

template <class Parameter>
using CompanionOf = std::remove_pointer_t<decltype(companion_pointer<Parameter>())>;

}  // namespace ebb::detail
