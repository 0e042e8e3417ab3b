// Makes a rule look like an exported derivative. The plugin instantiates this for each function that has one.
#pragma once

#include <ebb/abi/pattern.hpp>
#include <ebb/detail/rules/companions.hpp>
#include <ebb/detail/rules/nested.hpp>
#include <ebb/detail/rules/replays.hpp>
#include <tuple>

namespace ebb::detail {

/// Attaches a rule. The plugin looks for this call in a static assertion, such as the one that EBB_RULE makes.
template <class Rule>
EBB_DETAIL_MARK(rule)
constexpr bool attach(const char* /*function*/) {
  return true;
}

template <class Parameter>
Parameter argument_at(void* address) {
  if constexpr (std::is_pointer_v<Parameter>) {
    return reinterpret_cast<Parameter>(address);
  } else {
    return static_cast<Parameter&&>(*reinterpret_cast<ObjectOf<Parameter>*>(address));
  }
}

struct ForwardHalf {
  template <class Parameter>
  using Pointer = TangentOf<Parameter>;

  template <class Rule, class... Arguments>
  static auto call(Arguments&&... arguments) -> decltype(Rule::jvp(std::forward<Arguments>(arguments)...)) {
    return Rule::jvp(std::forward<Arguments>(arguments)...);
  }
};

struct ReverseHalf {
  template <class Parameter>
  using Pointer = AdjointOf<Parameter>;

  template <class Rule, class... Arguments>
  static auto call(Arguments&&... arguments) -> decltype(Rule::primal(std::forward<Arguments>(arguments)...)) {
    return Rule::primal(std::forward<Arguments>(arguments)...);
  }
};

/// Calls one half of a rule. With `Loose`, the tangent or adjoint of an integer is a plain nullptr, so that the rule
/// may take another type of integer.
template <class Rule, class Half, bool Loose, class... Parameters>
struct RuleCall {
  template <class Parameter>
  using Pointer = std::conditional_t<Loose && std::is_same_v<CompanionOf<Parameter>, NoCompanion>, std::nullptr_t,
                                     typename Half::template Pointer<Parameter>>;

  template <class SameRule>
  using Returned = decltype(Half::template call<SameRule>(std::declval<Parameters>()..., Pointer<Parameters>{}...));

  static constexpr bool fits = has<Returned, Rule>;

  template <class Parameter>
  static Pointer<Parameter> pointer([[maybe_unused]] CompanionOf<Parameter>& companion) {
    if constexpr (std::is_same_v<CompanionOf<Parameter>, NoCompanion>) {
      return nullptr;
    } else {
      return static_cast<Pointer<Parameter>>(companion.get());
    }
  }

  template <class Companions, std::size_t... Index>
  static auto run([[maybe_unused]] void* const* arguments, [[maybe_unused]] Companions& companions,
                  std::index_sequence<Index...>) {
    rule_stage = RuleStage::running;
    return Half::template call<Rule>(argument_at<Parameters>(arguments[Index])...,
                                     pointer<Parameters>(std::get<Index>(companions))...);
  }
};

/// Constructs a rule's result, and finds the shadows of its numbers.
template <class R>
class RuleResult {
  static_assert(!std::is_reference_v<R> && !std::is_pointer_v<R>,
                "EBB_RULE: a function that returns a pointer or a reference cannot have a rule");
  using Value = std::remove_cv_t<R>;

 public:
  template <class Made>
  RuleResult(const Given& given, Made&& value) {
    static_assert(std::is_convertible_v<Made, Value>,
                  "EBB_RULE: the rule's value must have the function's result type");
    const Value& result = *::new (given.primal) Value(std::forward<Made>(value));
    rule_stage = RuleStage::finishing;
    ShadowFinder finder(given.arena, given.primal, sizeof(Value), given.shadow);
    finder.expect_new_pointers();
    shadows_.emplace(Subject{given.call.place, -1}, result, finder);
  }

  void store_tangent(const Value& tangent) {
    shadows_->for_each(tangent, [](auto& own, auto* shadow) { *shadow = own; });
  }

  template <class Closure>
  void propagate(Closure& closure) {
    static_assert(std::is_invocable_v<Closure&, const Value&>,
                  "EBB_RULE: the closure must take a seed of the result's type");
    Zeros<Value> seed(shadows_->shape());
    shadows_->for_each(seed.get(), [](auto& own, auto* shadow) { own = std::exchange(*shadow, 0); });
    closure(std::as_const(seed.get()));
  }

 private:
  std::optional<ShadowSnapshot<Value>> shadows_;
};

template <class Rule, class R, class... Parameters>
struct RuleAdaptor {
  template <class Half>
  using Call = RuleCall<Rule, Half, !RuleCall<Rule, Half, false, Parameters...>::fits, Parameters...>;
  using Indices = std::index_sequence_for<Parameters...>;
  static constexpr std::size_t result_index = sizeof...(Parameters);

  /// The plugin reads these values to learn which halves the rule has.
  enum Fit : std::uint8_t { has_jvp = Call<ForwardHalf>::fits, has_primal = Call<ReverseHalf>::fits };

  template <class SameRule>
  using Extents = decltype(SameRule::extents(std::declval<ObjectOf<Parameters>&>()...));

  template <std::size_t... Index>
  static std::optional<std::size_t> extent([[maybe_unused]] std::size_t index, [[maybe_unused]] void* const* arguments,
                                           std::index_sequence<Index...>) {
    if constexpr (has<Extents, Rule>) {
      static_assert(std::tuple_size_v<Extents<Rule>> == sizeof...(Parameters),
                    "EBB_RULE: extents must return a std::array with one entry for each argument");
      return Rule::extents(
          argument_at<std::conditional_t<std::is_pointer_v<Parameters>, Parameters, ObjectOf<Parameters>&>>(
              arguments[Index])...)[index];
    } else {
      return std::nullopt;
    }
  }

  struct Companions {
    std::tuple<CompanionOf<Parameters>...> all;

    template <std::size_t... Index>
    Companions([[maybe_unused]] Arena& arena, [[maybe_unused]] const ForeignCall& call,
               [[maybe_unused]] void* const* arguments, [[maybe_unused]] void* const* shadows,
               std::index_sequence<Index...>)
        : all(Given{arena, call, Index, arguments[Index], shadows[Index], extent(Index, arguments, Indices{})}...) {}

    template <class Step>
    void each(const Step& step) {
      std::apply([&](auto&... companion) { (step(companion), ...); }, all);
    }
  };

  static void* jvp(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows) {
    rule_stage = RuleStage::preparing;
    Companions companions(arena, call, arguments, shadows, Indices{});
    companions.each([&](auto& companion) { companion.load_tangent(arena); });
    if constexpr (std::is_void_v<R>) {
      Call<ForwardHalf>::run(arguments, companions.all, Indices{});
      rule_stage = RuleStage::finishing;
      companions.each([&](auto& companion) { companion.store_tangent(arena); });
    } else {
      auto [value, tangent] = Call<ForwardHalf>::run(arguments, companions.all, Indices{});
      RuleResult<R> result({arena, call, result_index, arguments[result_index], shadows[result_index], {}},
                           std::move(value));
      companions.each([&](auto& companion) { companion.store_tangent(arena); });
      rule_stage = RuleStage::only_numbers;
      result.store_tangent(tangent);
    }
    return nullptr;
  }

  /// The state that one call keeps until its arena ends.
  template <class Returned>
  struct Kept : Companions {
    Pullback pullback{&propagate, this};
    Returned returned;
    std::optional<std::conditional_t<std::is_void_v<R>, bool, RuleResult<R>>> result;

    Kept(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows)
        : Companions(arena, call, arguments, shadows, Indices{}),
          returned(Call<ReverseHalf>::run(arguments, this->all, Indices{})) {
      if constexpr (!std::is_void_v<R>) {
        auto& [value, closure] = returned;
        result.emplace(Given{arena, call, result_index, arguments[result_index], shadows[result_index], {}},
                       std::move(value));
      }
      rule_stage = RuleStage::finishing;
      this->each([](auto& companion) { companion.after_primal(); });
    }

    static void propagate(void* frame, Arena& arena) {
      Kept& kept = *static_cast<Kept*>(frame);
      kept.each([&](auto& companion) { companion.before_propagate(arena); });
      if constexpr (std::is_void_v<R>) {
        static_assert(std::is_invocable_v<Returned&>,
                      "EBB_RULE: for a void function, primal must return a closure that takes nothing");
        kept.returned();
      } else {
        auto& [value, closure] = kept.returned;
        kept.result->propagate(closure);
      }
      kept.each([&](auto& companion) { companion.after_propagate(arena); });
    }
  };

  static void* primal(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows) {
    using Frame = Kept<typename Call<ReverseHalf>::template Returned<Rule>>;
    rule_stage = RuleStage::preparing;
    const bool is_checkpointed = arena.runs_checkpointed_steps();
    if (is_checkpointed) watch_arguments(arena, call, arguments, Indices{});
    auto* frame = new Frame(arena, call, arguments, shadows);
    if (is_checkpointed) digest_outputs(arena, call, arguments, Indices{});
    if (!arena.has_tape()) {
      delete frame;
      return nullptr;
    }
    arena.own(frame, [](void* kept) { delete static_cast<Frame*>(kept); });
    SavedValues saved{sizeof(Frame), is_checkpointed};
    if constexpr (std::is_void_v<R>) {
      list_saved(frame->returned, saved);
    } else {
      auto& [value, closure] = frame->returned;
      list_saved(closure, saved);
    }
    arena.count_elsewhere(saved.bytes);
    return &frame->pullback;
  }

  template <std::size_t... Index>
  static void watch_arguments([[maybe_unused]] Arena& arena, [[maybe_unused]] const ForeignCall& call,
                              [[maybe_unused]] void* const* arguments, std::index_sequence<Index...>) {
    (watch_argument<Parameters>({arena, call, Index, arguments[Index], nullptr, extent(Index, arguments, Indices{})}),
     ...);
    if constexpr (!std::is_void_v<R>) support::watch(arguments[result_index], sizeof(R));
  }

  template <std::size_t... Index>
  static void digest_outputs([[maybe_unused]] Arena& arena, [[maybe_unused]] const ForeignCall& call,
                             [[maybe_unused]] void* const* arguments, std::index_sequence<Index...>) {
    ((contains(call.writable, Index) ? digest_output<Parameters>({arena, call, Index, arguments[Index], nullptr,
                                                                  extent(Index, arguments, Indices{})})
                                     : void()),
     ...);
    if constexpr (!std::is_void_v<R>)
      digest_output<R>({arena, call, result_index, arguments[result_index], nullptr, {}});
  }

  static void* pattern(Arena& arena, const ForeignCall& call, const void* target, void* const* arguments,
                       void* const* shadows) {
    return follow_rule(&dense_pattern, arena, call, target, arguments, shadows);
  }

  /// Gives a rule's sparsity pattern. The function's structure is unknown, so each output is taken to depend
  /// nonlinearly on each input.
  static void* dense_pattern(Arena& arena, const ForeignCall& call, const void* target, void* const* arguments,
                             void* const* shadows) {
    rule_stage = RuleStage::preparing;
    Companions companions(arena, call, arguments, shadows, Indices{});
    const auto each_number = [&](bool only_outputs, const auto& use) {
      std::size_t index = 0;
      companions.each([&](auto& companion) {
        const Given given{arena, call, index, arguments[index], shadows[index], extent(index, arguments, Indices{})};
        if (!only_outputs || given.is_writable()) companion.for_each(given, use);
        ++index;
      });
    };
    std::uint64_t inputs = 0;
    companions.each([&](auto& companion) { companion.load_tangent(arena); });
    each_number(false, [&](auto& set) { inputs = support::join_sets(arena, inputs, name_in(set)); });
    inputs = support::cross_sets(arena, inputs, inputs);
    rule_stage = RuleStage::running;
    call.plain(target, arguments);
    rule_stage = RuleStage::finishing;
    companions.each([&](auto& companion) { companion.take_exit_shape(); });
    each_number(true, [&](auto& set) { put_name(set, inputs); });
    companions.each([&](auto& companion) { companion.store_tangent(arena); });
    if constexpr (!std::is_void_v<R>) {
      const auto& result = *static_cast<const R*>(arguments[result_index]);
      ShadowFinder finder(arena, arguments[result_index], sizeof(R), shadows[result_index]);
      finder.expect_new_pointers();
      ShadowSnapshot<std::remove_cv_t<R>>({call.place, -1}, result, finder).for_each(result, [&](auto&, auto* set) {
        put_name(*set, inputs);
      });
    }
    return nullptr;
  }

  // The remaining members serve a derivative that is itself differentiated.

  template <class Half, std::size_t... Index>
  static auto nested_call([[maybe_unused]] Arena& arena, [[maybe_unused]] const ForeignCall& call,
                          [[maybe_unused]] void* const* arguments, [[maybe_unused]] void* const* shadows,
                          std::index_sequence<Index...>) {
    return Half::template call<Rule>(argument_at<Parameters>(arguments[Index])...,
                                     nested_companion<typename Call<Half>::template Pointer<Parameters>, Parameters>(
                                         {arena, call, Index, arguments[Index], shadows[Index], {}})...);
  }

  static void* nested_jvp(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows) {
    if constexpr (std::is_void_v<R>) {
      nested_call<ForwardHalf>(arena, call, arguments, shadows, Indices{});
    } else {
      auto [value, tangent] = nested_call<ForwardHalf>(arena, call, arguments, shadows, Indices{});
      [[maybe_unused]] auto* shadow = nested_result<R>(
          {arena, call, result_index, arguments[result_index], shadows[result_index], {}}, std::move(value));
      if constexpr (std::is_floating_point_v<R>) *shadow = tangent;
    }
    return nullptr;
  }

  template <class SameRule>
  using NestedKept = NestedFrame<typename Call<ReverseHalf>::template Returned<SameRule>, R>;

  static void* nested_primal(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows) {
    auto* kept = new NestedKept<Rule>{nested_call<ReverseHalf>(arena, call, arguments, shadows, Indices{})};
    unseen::own(arena, kept, &NestedKept<Rule>::destroy);
    if constexpr (!std::is_void_v<R>) {
      auto& [value, closure] = kept->returned;
      kept->seed = nested_result<R>({arena, call, result_index, arguments[result_index], shadows[result_index], {}},
                                    std::move(value));
    }
    return kept;
  }

  static void nested_propagate(void* frame, Arena& /*arena*/) { static_cast<NestedKept<Rule>*>(frame)->propagate(); }
};

}  // namespace ebb::detail
