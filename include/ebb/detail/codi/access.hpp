// What an external function works with: the vector of a sweep, its own data, and its entry on the tape.
#pragma once

#include <any>
#include <deque>
#include <ebb/detail/codi/data.hpp>
#include <map>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

/// The adjoints or tangents of a sweep, whatever their type and number of directions.
template <class RealType, class IdentifierType>
class VectorAccessInterface {
 public:
  using Real = RealType;
  using Identifier = IdentifierType;

  virtual ~VectorAccessInterface() = default;

  [[nodiscard]] virtual std::size_t getVectorSize() const = 0;
  virtual bool hasPrimals() = 0;
  virtual Real getPrimal(const Identifier& id) = 0;
  virtual void setPrimal(const Identifier& id, const Real& value) = 0;

  Real getAdjoint(const Identifier& id, std::size_t direction) { return id == 0 ? Real() : at(id, direction); }
  void resetAdjoint(const Identifier& id, std::size_t direction) { at(id, direction) = Real(); }
  void updateAdjoint(const Identifier& id, std::size_t direction, const Real& amount) {
    if (id != 0) at(id, direction) += amount;
  }

  void resetAdjointVec(const Identifier& id) {
    for (std::size_t i = 0; i < getVectorSize(); ++i) resetAdjoint(id, i);
  }
  void updateAdjointVec(const Identifier& id, const Real* amounts) {
    for (std::size_t i = 0; i < getVectorSize(); ++i) updateAdjoint(id, i, amounts[i]);
  }
  void getAdjointVec(const Identifier& id, Real* adjoints) {
    for (std::size_t i = 0; i < getVectorSize(); ++i) adjoints[i] = getAdjoint(id, i);
  }
  const Real* getAdjointVec(const Identifier& id) {
    copy_.resize(getVectorSize());
    getAdjointVec(id, copy_.data());
    return copy_.data();
  }

  /// Is for the drop-in's helpers. During a primal evaluation, it updates `value` if the tape has a newer one.
  virtual void refresh(Identifier id, Real& value) = 0;

  /// Is for the same helpers. It says that the program would have taken another path at the new point.
  virtual void diverge() = 0;

  /// Is for the drop-in too. It holds the values that the running external function met in its last primal evaluation.
  std::map<Identifier, Real>* met = nullptr;

 private:
  virtual Real& at(Identifier id, std::size_t direction) = 0;

  std::vector<Real> copy_;
};

/// A list of values of any copyable types. Reading goes through them in order, and then starts again.
class ExternalFunctionUserData {
  using Line = detail::Line;

 public:
  template <class T>
  std::size_t addData(const T& value) {
    items_.emplace_back(value);
    return items_.size() - 1;
  }
  template <class T>
  std::size_t addData(const T* values, int size) {
    return addData(std::vector<T>(values, values + size));
  }

  template <class T>
  T& getDataRefByIndex(std::size_t index, Line line = Line::here()) {
    T* item = index < items_.size() ? std::any_cast<T>(&items_[index]) : nullptr;
    if (!item) detail::raise("the user data has no item of this type here; read the types in the order added", line);
    return *item;
  }
  template <class T>
  const T& getDataByIndex(std::size_t index, Line line = Line::here()) {
    return getDataRefByIndex<T>(index, line);
  }
  template <class T>
  void getDataByIndex(T& value, std::size_t index, Line line = Line::here()) {
    value = getDataRefByIndex<T>(index, line);
  }
  template <class T>
  void getDataByIndex(T* values, int size, std::size_t index, Line line = Line::here()) {
    const auto& array = getDataRefByIndex<std::vector<T>>(index, line);
    if (static_cast<std::size_t>(size) > array.size()) detail::raise("this array was added with a smaller size", line);
    std::copy_n(array.begin(), size, values);
  }

  template <class T>
  T& getDataRef(Line line = Line::here()) {
    return getDataRefByIndex<T>(advance(), line);
  }
  template <class T>
  const T& getData(Line line = Line::here()) {
    return getDataRef<T>(line);
  }
  template <class T>
  void getData(T& value, Line line = Line::here()) {
    value = getDataRef<T>(line);
  }
  template <class T>
  void getData(T* values, int size, Line line = Line::here()) {
    getDataByIndex(values, size, advance(), line);
  }

  void resetPos() { next_ = 0; }
  void clear() { *this = {}; }

 private:
  std::size_t advance() { return std::exchange(next_, next_ + 1 < items_.size() ? next_ + 1 : 0); }

  std::deque<std::any> items_;  ///< A deque keeps references to its items valid as it grows.
  std::size_t next_ = 0;
};

/// The callbacks of an external function, and the data that they get.
template <class Tape>
struct ExternalFunction {
  using VectorAccess = VectorAccessInterface<typename Tape::Real, int>;
  using CallFunction = void (*)(Tape*, void*, VectorAccess*);
  using DeleteFunction = void (*)(Tape*, void*);
  using IterCallback = void (*)(int*, void*);
  using IterateIdsFunction = void (*)(Tape*, void*, IterCallback, void*);

  /// The last two callbacks serve only to renumber identifiers, which Ebb never does.
  ExternalFunction(CallFunction on_reverse, CallFunction on_forward, CallFunction on_primal, void* own,
                   DeleteFunction on_release, IterateIdsFunction = nullptr, IterateIdsFunction = nullptr)
      : reverse(on_reverse), forward(on_forward), primal(on_primal), release(on_release), data(own) {}

  static ExternalFunction create(CallFunction reverse, void* data, DeleteFunction release,
                                 CallFunction forward = nullptr, CallFunction primal = nullptr,
                                 IterateIdsFunction = nullptr, IterateIdsFunction = nullptr) {
    return {reverse, forward, primal, data, release};
  }

  CallFunction reverse;
  CallFunction forward;
  CallFunction primal;
  DeleteFunction release;
  void* data;
};

namespace detail {

enum class Sweep : std::uint8_t { reverse, forward, primal };

/// An item on the tape that is not a statement.
template <class Real>
class Step {
 public:
  using Access = VectorAccessInterface<Real, int>;

  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  virtual void run(Sweep sweep, Access& access) = 0;
  [[nodiscard]] virtual std::size_t bytes() const { return sizeof *this; }
};

[[noreturn]] inline void raise_no_callback(Sweep sweep, Line line) {
  raise(sweep == Sweep::reverse   ? "a reverse evaluation reached this external function; give it a reverse function"
        : sweep == Sweep::forward ? "a forward evaluation reached this external function; give it a forward function"
                                  : "a primal evaluation reached this external function; give it a primal function",
        line);
}

template <class Tape>
class Callbacks : public Step<typename Tape::Real> {
 public:
  Callbacks(Tape& tape, ExternalFunction<Tape> function, Line line) : tape_(tape), function_(function), line_(line) {}

  ~Callbacks() override {
    if (function_.release) function_.release(&tape_, function_.data);
  }

  void run(Sweep sweep, typename Callbacks::Access& access) override {
    const auto call = sweep == Sweep::reverse   ? function_.reverse
                      : sweep == Sweep::forward ? function_.forward
                                                : function_.primal;
    if (!call) raise_no_callback(sweep, line_);
    if (sweep == Sweep::primal) met_.clear();
    access.met = &met_;
    call(&tape_, function_.data, &access);
    access.met = nullptr;
  }

 private:
  Tape& tape_;
  ExternalFunction<Tape> function_;
  Line line_;
  std::map<int, typename Tape::Real> met_;
};

/// A statement whose partial derivatives the program supplied, on a tape whose own statements store values.
template <class Real>
class ManualStatement : public Step<Real> {
 public:
  ManualStatement(int result, Line line) : result_(result), line_(line) {}

  void run(Sweep sweep, typename ManualStatement::Access& access) override {
    if (sweep == Sweep::primal)
      raise("a primal evaluation cannot recompute this manual statement; use an ExternalFunctionHelper", line_);
    for (std::size_t i = 0; i < access.getVectorSize(); ++i) {
      Real amount = sweep == Sweep::reverse ? access.getAdjoint(result_, i) : Real();
      if (sweep == Sweep::forward)
        for (const auto& [id, partial] : arguments) amount += maths::scale(access.getAdjoint(id, i), partial);
      access.resetAdjoint(result_, i);
      if (sweep == Sweep::forward) {
        access.updateAdjoint(result_, i, amount);
      } else {
        for (const auto& [id, partial] : arguments) access.updateAdjoint(id, i, maths::scale(amount, partial));
      }
    }
  }

  std::vector<std::pair<int, Real>> arguments;

 private:
  int result_;
  Line line_;
};

}  // namespace detail
}  // namespace codi
// NOLINTEND(readability-identifier-naming)
