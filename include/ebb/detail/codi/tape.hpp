// CoDiPack's interface to a tape.
#pragma once

#include <ebb/detail/codi/numbers.hpp>
#include <ebb/detail/codi/recording.hpp>
#include <ebb/detail/codi/swapping.hpp>
#include <iostream>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

/// The vector of adjoints grows by itself in either case, so the choice changes nothing.
enum class AdjointsManagement : std::uint8_t { Manual, Automatic };

/// These are the parameters that Ebb's tape has. The sizes of CoDiPack's own streams do not exist here.
enum class TapeParameters : std::uint8_t { AdjointSize, LargestIdentifier };

/// The size of a tape.
class TapeValues {
 public:
  explicit TapeValues(ebb::TapeStatistics counts) : counts_(counts) {}

  [[nodiscard]] double getUsedMemorySize() const { return static_cast<double>(counts_.bytes); }
  [[nodiscard]] double getAllocatedMemorySize() const { return getUsedMemorySize(); }

  [[nodiscard]] TapeValues subtract(const TapeValues& earlier) const {
    const ebb::TapeStatistics& other = earlier.counts_;
    return TapeValues({counts_.statements - other.statements, counts_.externals - other.externals,
                       counts_.indices - other.indices, counts_.bytes - other.bytes});
  }

  void formatDefault(std::ostream& out = std::cout) const {
    out << "Ebb's tape\n  statements: " << counts_.statements << "\n  external functions: " << counts_.externals
        << "\n  identifiers: " << counts_.indices << "\n  bytes: " << counts_.bytes << "\n";
  }
  void formatHeader(std::ostream& out = std::cout) const {
    out << "statements; external functions; identifiers; bytes\n";
  }
  void formatRow(std::ostream& out = std::cout) const {
    out << counts_.statements << "; " << counts_.externals << "; " << counts_.indices << "; " << counts_.bytes << "\n";
  }

 private:
  ebb::TapeStatistics counts_;
};

template <class RealType, class GradientType, bool StoresPrimals, bool ReusesIndices, class Tag = void>
class ReverseTape {
  using Line = detail::Line;
  using Management = AdjointsManagement;
  using Number = ActiveType<ReverseTape>;

 public:
  static constexpr bool is_shared = std::is_same_v<Tag, detail::Shared>;
  using Options = detail::Options<RealType, StoresPrimals, ReusesIndices, is_shared, ReverseTape>;
  using Turn = typename ebb::detail::Conventions<Options>::Turn;
  using Real = RealType;
  using PassiveReal = ebb::detail::ScalarOf<Real>;
  using Gradient = GradientType;
  using Identifier = int;
  using Position = detail::Position;
  static constexpr bool HasPrimalValues = StoresPrimals;
  static constexpr bool LinearIndexHandling = !ReusesIndices;
  static constexpr bool RequiresPrimalRestore = false;

  void setActive() { journal().set_recording(true); }
  void setPassive() { journal().set_recording(false); }
  [[nodiscard]] bool isActive() const { return journal().is_recording(); }

  void registerInput(Number& x) {
    [[maybe_unused]] const Turn turn;
    add_end(x, journal().close(journal().cursor(), {}, journal().indices.unused()));
    if constexpr (StoresPrimals) journal().replayed.set(index_of(x), x.unwatched());
  }

  /// Gives `y` an identifier of its own. That is a copy, so on a passive tape it drops the derivative.
  void registerOutput(Number& y) {
    [[maybe_unused]] const Turn turn;
    // A constant output keeps an identifier if the program may ask for its value after a primal evaluation.
    if (active_identifier(y) == 0 && !(StoresPrimals && isActive())) return deactivateValue(y);
    add_end(y, Journal::Trailer::write_copy(journal(), y, journal().indices.unused()));
    if constexpr (StoresPrimals)
      if (!journal().replayed.has_moved) journal().replayed.set(index_of(y), y.unwatched());
  }

  /// Returns the value that the identifier had before, which Ebb never needs to have restored.
  Real registerExternalFunctionOutput(Number& y) {
    require_serial({});
    detail::Inside::id(y) = journal().add_result();
    return Real();
  }

  void deactivateValue(Number& x) { detail::Inside::id(x) = typename Journal::Id{}; }
  [[nodiscard]] bool isIdentifierActive(Identifier id) const { return id != 0; }
  [[nodiscard]] Identifier getPassiveIndex() const { return 0; }
  [[nodiscard]] Identifier getInvalidIndex() const { return -1; }

  Gradient& gradient(Identifier id, Management = Management::Automatic, Line line = Line::here()) {
    return entry(id, line);
  }
  [[nodiscard]] const Gradient& gradient(Identifier id, Management = Management::Automatic,
                                         Line line = Line::here()) const {
    return entry(id, line);
  }
  [[nodiscard]] const Gradient& getGradient(Identifier id, Management = Management::Automatic,
                                            Line line = Line::here()) const {
    return entry(id, line);
  }
  void setGradient(Identifier id, Gradient given, Management = Management::Automatic, Line line = Line::here()) {
    entry(id, line) = given;
  }

  void clearAdjoints(Management = Management::Automatic, Line line = Line::here()) {
    require_serial(line);
    adjoints_.clear();
  }
  void clearAdjoints(const Position& last, const Position& first, Management = Management::Automatic,
                     Line line = Line::here()) {
    const auto [from, to] = std::minmax(first, last);
    const auto clear = [&](auto trailer, std::size_t result, char*& cursor) {
      cursor -= trailer.bytes();
      // As in CoDiPack, a reused index of an input is not counted among the statements.
      if (result < adjoints_.size() && !(ReusesIndices && trailer.is_input())) adjoints_[result] = Gradient();
    };
    journal().walk_back(state_->checked(from, line), state_->checked(to, line), clear, [](auto&) {});
  }

  void evaluate(Management = Management::Automatic, Line line = Line::here()) {
    state_->reverse(getZeroPosition(), getPosition(), swept_adjoints(line), line);
  }
  void evaluate(const Position& last, const Position& first, Management = Management::Automatic,
                Line line = Line::here()) {
    state_->reverse(first, last, swept_adjoints(line), line);
  }
  template <class Vector, class = decltype(std::declval<Vector&>()[0])>
  void evaluate(const Position& last, const Position& first, Vector&& vector, Line line = Line::here()) {
    state_->template reverse<Vector&>(first, last, vector, line);
  }

  void evaluateForward(Management = Management::Automatic, Line line = Line::here()) {
    state_->forward(getZeroPosition(), getPosition(), swept_adjoints(line), line);
  }
  void evaluateForward(const Position& first, const Position& last, Management = Management::Automatic,
                       Line line = Line::here()) {
    state_->forward(first, last, swept_adjoints(line), line);
  }
  template <class Vector, class = decltype(std::declval<Vector&>()[0])>
  void evaluateForward(const Position& first, const Position& last, Vector&& vector, Line line = Line::here()) {
    state_->template forward<Vector&>(first, last, vector, line);
  }

  // No sweep changes the state of Ebb's tape, so these two are the ordinary ones.
  template <class... Rest>
  void evaluateKeepState(const Position& last, const Position& first, Rest&&... rest) {
    evaluate(last, first, rest...);
  }
  template <class... Rest>
  void evaluateForwardKeepState(const Position& first, const Position& last, Rest&&... rest) {
    evaluateForward(first, last, rest...);
  }

  void evaluatePrimal(Line line = Line::here()) { evaluatePrimal(getZeroPosition(), getPosition(), line); }
  void evaluatePrimal(const Position& first, const Position& last, Line line = Line::here()) {
    if constexpr (StoresPrimals) {
      state_->replay(first, last, line);
    } else {
      detail::raise("this tape stores no primal values; use RealReversePrimal", line);
    }
  }

  Real& primal(Identifier id, Line line = Line::here()) {
    if (!StoresPrimals) detail::raise("this tape stores no primal values; use RealReversePrimal", line);
    return state_->lend_primal(id, line);
  }
  Real getPrimal(Identifier id, Line line = Line::here()) { return primal(id, line); }
  void setPrimal(Identifier id, const Real& value, Line line = Line::here()) { primal(id, line) = value; }

  [[nodiscard]] Position getPosition() const {
    [[maybe_unused]] const Turn turn;
    return journal().position();
  }
  [[nodiscard]] Position getZeroPosition() const { return journal().start(); }

  void reset(bool resetAdjoints = true, Management = Management::Automatic, Line line = Line::here()) {
    require_serial(line);
    if (resetAdjoints) clearAdjoints();
    state_->clear();
  }

  void resetTo(const Position& at, bool resetAdjoints = true, Management = Management::Automatic,
               Line line = Line::here()) {
    require_serial(line);
    if (resetAdjoints) clearAdjoints(getPosition(), at, Management::Automatic, line);
    if (at == getZeroPosition()) return reset(false);
    state_->cut(state_->checked(at, line), line);
  }

  void resetHard() {
    reset();
    deleteAdjointVector();
    ebb::detail::Spares<ebb::detail::Stream::Memory>::release();
  }

  void resizeAdjointVector() { static_cast<void>(adjoints()); }
  void deleteAdjointVector() { adjoints_ = ebb::detail::Pages<Gradient>(); }
  void beginUseAdjointVector() {}
  void endUseAdjointVector() {}

  void swap(ReverseTape& other) noexcept {
    auto*& recorder = Journal::recorder;
    if (recorder == &journal() || recorder == &other.journal())
      recorder = recorder == &journal() ? &other.journal() : &journal();
    state_.swap(other.state_);
    adjoints_.swap(other.adjoints_);
  }

  void pushExternalFunction(const ExternalFunction<ReverseTape>& function, Line line = Line::here()) {
    if (isActive()) add_step(std::make_unique<detail::Callbacks<ReverseTape>>(*this, function, line));
  }

  void storeManual(const Real& value, Identifier& result, std::size_t arguments, Line line = Line::here()) {
    require_serial(line);
    Number* number = std::exchange(Number::lender, nullptr);
    if (!number || &std::as_const(*number).getIdentifier() != &result)
      detail::raise("Ebb needs the result's own identifier here; pass y.getIdentifier() directly", line);
    detail::Inside::id(*number) = state_->start_statement(value, arguments, line);
  }

  void pushJacobianManual(const Real& partial, const Real&, Identifier id, Line line = Line::here()) {
    state_->add_argument(id, partial, line);
  }

  [[nodiscard]] bool hasParameter(TapeParameters) const { return true; }
  [[nodiscard]] std::size_t getParameter(TapeParameters parameter) const {
    return parameter == TapeParameters::AdjointSize ? adjoints_.size() : journal().indices.count();
  }
  void setParameter(TapeParameters parameter, std::size_t size, Line line = Line::here()) {
    if (parameter != TapeParameters::AdjointSize) detail::raise("the largest identifier can only be read", line);
    adjoints_.resize(size);
  }

  [[nodiscard]] TapeValues getTapeValues() const {
    ebb::TapeStatistics counts = journal().statistics();
    counts.bytes += (counts.indices + 1) * sizeof(Gradient);
    return TapeValues(counts);
  }
  void printStatistics(std::ostream& out = std::cout) const { getTapeValues().formatDefault(out); }
  void printTableHeader(std::ostream& out = std::cout) const { getTapeValues().formatHeader(out); }
  void printTableRow(std::ostream& out = std::cout) const { getTapeValues().formatRow(out); }

  void writeToFile(const std::string& name, Line line = Line::here()) const {
    detail::write_statements(journal(), name, line);
  }
  void readFromFile(const std::string& name, Line line = Line::here()) {
    detail::read_statements(journal(), name, line);
  }
  void deleteData() { journal().stream().unload(); }

  template <class Writer>
  void writeTape(const Writer& writer, Line line = Line::here()) {
    writer->write(*this, line);
  }

  // The remaining members are for the drop-in, and not for users.

  using State = detail::Recording<Options>;
  using Journal = ebb::detail::Journal<Options>;

  static ReverseTape& make_global() {
    auto* tape = new ReverseTape;
    Journal::recorder = &tape->journal();
    return *tape;
  }

  [[nodiscard]] State& state() const { return *state_; }
  void add_step(std::unique_ptr<detail::Step<Real>> step) {
    require_serial({});
    journal().add(std::move(step));
  }

  /// The threads of a region may compute with numbers, register them, pause, reach adjoints, and use a
  /// StatementPushHelper.
  static void require_serial(Line line) {
    if (is_shared && detail::is_in_region())
      detail::raise("the threads share one tape, so this call must be made outside the parallel region", line);
  }

  /// Returns the identifier that a new statement should use for `x`.
  [[nodiscard]] Identifier active_identifier(const Number& x) const {
    return isActive() && journal().is_active(detail::Inside::id(x)) ? x.getIdentifier() : 0;
  }

  /// The adjoints of the last recording can be reached until the next one begins.
  Gradient& gradient_of(typename Journal::Id id, Line line) const {
    if (id.index != 0 && !journal().holds(id) && !(getPosition() == getZeroPosition()))
      detail::raise(
          "this number was recorded before the tape was reset or preaccumulated; call registerInput on it again", line);
    return entry(id.index, line);
  }

 private:
  [[nodiscard]] Journal& journal() const { return state_->journal; }

  void add_end(Number& x, typename Journal::Id id) {
    state_->sweeps.ends.insert(id.index);
    journal().indices.retain(id.index);
    detail::Inside::id(x) = id;
  }

  Gradient* swept_adjoints(Line line) {
    require_serial(line);
    return adjoints();
  }

  [[nodiscard]] Gradient* adjoints() const {
    [[maybe_unused]] const Turn turn;
    if (adjoints_.size() <= journal().indices.count()) adjoints_.resize(journal().indices.count() + std::size_t{1});
    return adjoints_.data();
  }

  /// Passive numbers share a scratch entry, which reads as zero.
  [[nodiscard]] Gradient& entry(unsigned index, Line line) const {
    static thread_local Gradient scratch;
    if (index == 0) return scratch = Gradient();
    if (!(getPosition() == getZeroPosition()) || index > std::numeric_limits<int>::max()) {
      static_cast<void>(state_->checked(index, line));
    } else if (index >= adjoints_.size()) {
      adjoints_.resize(index + std::size_t{1});
    }
    return adjoints()[index];
  }

  std::unique_ptr<State> state_ = std::make_unique<State>();
  mutable ebb::detail::Pages<Gradient> adjoints_;
};

}  // namespace codi
// NOLINTEND(readability-identifier-naming)
