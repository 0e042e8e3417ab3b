// Sweeps over a tape with a vector of adjoints that the program owns.
#pragma once

#include <ebb/detail/codi/tape.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

template <class Type>
class CustomAdjointVectorInterface {
 public:
  using Real = typename Type::Real;
  using Identifier = int;
  using Tape = typename Type::Tape;
  using Position = typename Tape::Position;

  virtual ~CustomAdjointVectorInterface() = default;

  virtual void clearAdjoints() = 0;
  virtual void deleteAdjointVector() = 0;
  virtual VectorAccessInterface<Real, int>* getVectorInterface() = 0;

  void setTape(Tape& tape) { tape_ = &tape; }

  void evaluate(detail::Line line = detail::Line::here()) {
    evaluate(tape_->getPosition(), tape_->getZeroPosition(), line);
  }
  void evaluate(const Position& last, const Position& first, detail::Line line = detail::Line::here()) {
    sweep(detail::Sweep::reverse, first, last, line);
  }

  void evaluateForward(detail::Line line = detail::Line::here()) {
    evaluateForward(tape_->getZeroPosition(), tape_->getPosition(), line);
  }
  void evaluateForward(const Position& first, const Position& last, detail::Line line = detail::Line::here()) {
    sweep(detail::Sweep::forward, first, last, line);
  }

 protected:
  Tape* tape_ = &Type::getTape();

 private:
  virtual void sweep(detail::Sweep sweep, const Position& first, const Position& last, detail::Line line) = 0;
};

template <class Type, class Gradient>
class CustomAdjointVectorHelper : public CustomAdjointVectorInterface<Type> {
  using Line = detail::Line;

 public:
  Gradient& gradient(int id, Line line = Line::here()) {
    if (id == 0) return scratch_ = Gradient();
    return grown()[this->tape_->state().checked(id, line)];
  }
  Gradient& gradientUnchecked(int id, Line line = Line::here()) { return gradient(id, line); }
  Gradient& operator[](int id) { return gradient(id, {}); }
  const Gradient& getGradient(int id, Line line = Line::here()) { return gradient(id, line); }
  void setGradient(int id, Gradient given, Line line = Line::here()) { gradient(id, line) = given; }

  void clearAdjoints() override { adjoints_.assign(adjoints_.size(), Gradient()); }
  void deleteAdjointVector() override { adjoints_ = std::vector<Gradient>(); }

  VectorAccessInterface<typename Type::Real, int>* getVectorInterface() override {
    return &access_.emplace(this->tape_->state(), *this, detail::Sweep::reverse);
  }

 private:
  Gradient* grown() {
    const std::size_t largest = this->tape_->getParameter(TapeParameters::LargestIdentifier);
    if (adjoints_.size() <= largest) adjoints_.resize(largest + 1);
    return adjoints_.data();
  }

  void sweep(detail::Sweep sweep, const detail::Position& first, const detail::Position& last, Line line) override {
    if (sweep == detail::Sweep::reverse) return this->tape_->state().reverse(first, last, grown(), line);
    this->tape_->state().forward(first, last, grown(), line);
  }

  /// Looks each entry up again, since the vector may grow while the program holds the interface.
  struct Entries {
    Entries(CustomAdjointVectorHelper& owner) : helper(owner) {}
    Gradient& operator[](int id) const { return helper[id]; }
    CustomAdjointVectorHelper& helper;
  };

  std::vector<Gradient> adjoints_;
  Gradient scratch_{};
  std::optional<typename Type::Tape::State::template Access<Entries>> access_;
};

/// CoDiPack renumbers identifiers here for speed. Leaving them as they are changes no result.
template <class Tape>
struct IdentifierCacheOptimizerHotCold {
  explicit IdentifierCacheOptimizerHotCold(Tape&) {}

  template <class Inputs, class Outputs>
  void eval(Inputs&&, Outputs&&) {}
};

}  // namespace codi
// NOLINTEND(readability-identifier-naming)
