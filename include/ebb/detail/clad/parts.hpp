// Implements clad::gradient with respect to some entries or fields of an argument. The rest of that argument's adjoint
// is left unchanged.
#pragma once

#include <algorithm>
#include <ebb/detail/clad/blanks.hpp>
#include <ebb/detail/clad/integers.hpp>
#include <ebb/detail/objects/walk.hpp>
#include <ebb/gradient.hpp>
#include <vector>

namespace ebb::detail {

/// Calls `use(number)` on each number that a walk can reach.
template <class Use>
struct ReachedNumber : Visitor {
  const Use& use;

  explicit ReachedNumber(const Use& action) : use(action) {}

  template <class T>
  void number(T& a, T& /*same*/) {
    use(a);
  }
  template <class T>
  void mismatch(T&, T&) {}
};

/// The parts of one argument that a list names.
template <std::size_t Argument, class... Input>
struct NamedParts {
  static constexpr bool exist = ((Input::argument == Argument) || ...);

  template <class Use>
  static void for_each_number([[maybe_unused]] const void* adjoint, const Use& use) {
    [[maybe_unused]] ReachedNumber<Use> visitor(use);
    (visit<Input>(adjoint, visitor), ...);
  }

 private:
  template <class Part, class V>
  static void visit([[maybe_unused]] const void* adjoint, [[maybe_unused]] V& visitor) {
    if constexpr (Part::argument == Argument) {
      auto* first = std::addressof(field_at<typename Part::Number>(adjoint, Part::offset));
      for (std::size_t i = 0; i < Part::count; ++i) walk(visitor, first[i], first[i]);
    }
  }
};

template <class Parameter>
class WholeAdjoint {
 public:
  WholeAdjoint(const ObjectOf<Parameter>& /*argument*/, AdjointOf<Parameter> given, bool /*is_output*/)
      : given_(given) {}

  AdjointOf<Parameter> get() { return given_; }

 private:
  AdjointOf<Parameter> given_;
};

/// The adjoint of an array with named entries. The array's length is unknown, so the gradient adds to separate zeros,
/// and the named entries are copied in and out.
template <class Parameter, class Parts>
class NamedEntries {
 public:
  NamedEntries(const Parameter& argument, AdjointOf<Parameter> given, bool is_output)
      : given_(given), zeros_(given && !is_output ? argument : nullptr) {
    if (zeros_.get()) copy(given_, zeros_.get());
  }
  NamedEntries(const NamedEntries&) = delete;
  NamedEntries& operator=(const NamedEntries&) = delete;
  ~NamedEntries() {
    if (zeros_.get()) copy(zeros_.get(), given_);
  }

  AdjointOf<Parameter> get() { return zeros_.get() ? zeros_.get() : given_; }

 private:
  static void copy(const void* from, const void* to) {
    Parts::for_each_number(from, [&](auto& number) {
      const auto offset = reinterpret_cast<const char*>(&number) - static_cast<const char*>(from);
      field_at<std::remove_reference_t<decltype(number)>>(to, offset) = number;
    });
  }

  AdjointOf<Parameter> given_;
  BlankArray<Parameter> zeros_;
};

/// The adjoint of an object with named fields. The gradient adds to the whole adjoint, and the other numbers are then
/// restored.
template <class Parameter, class Parts>
class NamedFields {
 public:
  NamedFields(const ObjectOf<Parameter>& /*argument*/, AdjointOf<Parameter> given, bool is_output) : given_(given) {
    if (given && !is_output) for_each_other([&](auto& number) { others_.push_back(number); });
  }
  NamedFields(const NamedFields&) = delete;
  NamedFields& operator=(const NamedFields&) = delete;
  ~NamedFields() {
    auto old = others_.begin();
    if (!others_.empty())
      for_each_other([&](auto& number) {
        if (old != others_.end()) number = static_cast<std::remove_reference_t<decltype(number)>>(*old++);
      });
  }

  AdjointOf<Parameter> get() { return given_; }

 private:
  /// Visits the numbers that are not named. It keeps no addresses, since a container may move its numbers during the
  /// call.
  template <class Use>
  void for_each_other(const Use& use) {
    std::vector<const void*> named;
    Parts::for_each_number(given_, [&](auto& number) { named.push_back(&number); });
    std::sort(named.begin(), named.end(), std::less<>());
    const auto use_other = [&](auto& number) {
      if (!std::binary_search(named.begin(), named.end(), static_cast<const void*>(&number), std::less<>()))
        use(number);
    };
    ReachedNumber<decltype(use_other)> visitor(use_other);
    walk(visitor, *given_, *given_);
  }

  AdjointOf<Parameter> given_;
  std::vector<long double> others_;
};

template <class Parameter, class Parts>
using AdjointFor = std::conditional_t<
    Parts::exist,
    std::conditional_t<std::is_pointer_v<Parameter>, NamedEntries<Parameter, Parts>, NamedFields<Parameter, Parts>>,
    WholeAdjoint<Parameter>>;

template <class F, class Signature>
struct CladGradientCall;

template <class F, class R, class... Parameters>
struct CladGradientCall<F, R(Parameters...)> : GradientCall<F, R(Parameters...)> {
  template <class Site>
  static ValueOf<R> entry(F* f, Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    return choose<Site>(std::index_sequence_for<Parameters...>{}, f, std::forward<Parameters>(arguments)...,
                        adjoints...);
  }

  template <class Site, std::size_t... Index>
  static ValueOf<R> choose(std::index_sequence<Index...> indices, F* f, Parameters&&... arguments,
                           AdjointOf<Parameters>... adjoints) {
    using Over = OverRealsOf<Site, F, R, Parameters...>;
    if constexpr (Over::is_needed) {
      Over over(f, arguments...);
      return static_cast<ValueOf<R>>(
          CladGradientCall<Over, typename Over::Signature>::template run<typename Over::OwnSite>(
              typename Site::Inputs{}, indices, &over,
              static_cast<typename Over::template Lifted<Index, Parameters>>(std::forward<Parameters>(arguments))...,
              std::conditional_t<Over::template is_lifted<Index, Parameters>, RealAdjoint<ValueOf<Parameters>>,
                                 AdjointOf<Parameters>>{adjoints}...));
    } else {
      return run<typename Site::Written>(typename Site::Inputs{}, indices, f, std::forward<Parameters>(arguments)...,
                                         adjoints...);
    }
  }

  template <class Site, class... Input, std::size_t... Index>
  static auto run(CladInputs<Input...>, std::index_sequence<Index...>, F* f, Parameters&&... arguments,
                  AdjointOf<Parameters>... adjoints) {
    // The outputs of a void function are the arguments that it writes, and their whole adjoints hold the seeds.
    [[maybe_unused]] ArgumentSet outputs = 0;
    if constexpr (std::is_void_v<R> && sizeof...(Input) > 0)
      outputs = Thunk<Site, Mode::gradient, F, R, Parameters...>::facts().written;
    return GradientCall<F, R(Parameters...)>::template entry<Site>(
        f, std::forward<Parameters>(arguments)...,
        AdjointFor<Parameters, NamedParts<Index, Input...>>(arguments, adjoints, contains(outputs, Index)).get()...);
  }
};

}  // namespace ebb::detail
