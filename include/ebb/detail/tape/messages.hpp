// Records the start and the end of an MPI call as entries on the tape.
#pragma once

#include <ebb/abi/mpi.hpp>
#include <ebb/detail/tape/external.hpp>

namespace ebb::detail::mpi {

template <class T>
inline constexpr std::size_t parts_of = sizeof(T) / sizeof(ScalarOf<T>);  // NOLINT(bugprone-sizeof-expression)
template <class T, std::size_t Width>
inline constexpr std::size_t parts_of<std::array<T, Width>> = Width * parts_of<T>;

/// Converts `x` to doubles. `T` must consist of nothing but Scalars.
template <class Scalar, class T>
void to_doubles(const T& x, double* doubles) {
  const auto scalars = peek<std::array<Scalar, parts_of<T>>>(reinterpret_cast<const char*>(&x));
  std::copy(scalars.begin(), scalars.end(), doubles);
}

template <class Scalar, class T>
T from_doubles(const double* doubles) {
  std::array<Scalar, parts_of<T>> scalars{};
  std::copy_n(doubles, scalars.size(), scalars.begin());
  return peek<T>(reinterpret_cast<const char*>(scalars.data()));
}

template <class Value>
void scale_values(const double* a, const double* b, double* product) {
  using Scalar = ScalarOf<Value>;
  to_doubles<Scalar>(maths::scale(from_doubles<Scalar, Value>(a), from_doubles<Scalar, Value>(b)), product);
}

/// The part of a Taping that is the same for every interface to the tape.
template <class Real, class Options>
class TapingOfNumbers : public Taping {
 public:
  [[nodiscard]] bool has_tape() const override { return journal() != nullptr; }
  [[nodiscard]] bool is_recording() const override { return journal() && journal()->is_recording(); }

  [[nodiscard]] bool is_active(const char* number) const override {
    const Journal<Options>* ready = Journal<Options>::ready_for(real(number));
    return ready && ready->is_active(Inside::id(real(number)));
  }

  void make_passive(char* number) const override { real(number) = real(number).unwatched(); }
  void assign(char* to, const char* from) const override { real(to) = real(from); }

  void withdraw(const void* start) const override {
    if (journal()) journal()->remove(static_cast<const typename Journal<Options>::Item*>(start));
  }

 protected:
  static Journal<Options>* journal() { return Journal<Options>::current(); }
  static Real& real(char* number) { return *reinterpret_cast<Real*>(number); }
  static const Real& real(const char* number) { return *reinterpret_cast<const Real*>(number); }
};

template <class Options>
class TapingOf : public TapingOfNumbers<BasicReal<Options>, Options> {
  using Value = typename Options::Value;
  using Scalar = ScalarOf<Value>;
  using Adjoint = AdjointIn<Options>;
  using TapingOfNumbers<BasicReal<Options>, Options>::journal;
  using TapingOfNumbers<BasicReal<Options>, Options>::real;
  static constexpr std::size_t lanes = parts_of<Adjoint>;

 public:
  const void* record_start(std::shared_ptr<Exchange> exchange, const std::vector<char*>& sent) const override {
    auto entry = std::make_unique<Start>();
    entry->exchange = std::move(exchange);
    for (const char* number : sent) entry->sent.add(*journal(), real(number));
    if constexpr (Options::stores_primals) {  // The message holds the variables' values, and not the last replay's.
      Replay<Value>& replayed = journal()->replayed;
      for (std::size_t i = 0; i < sent.size(); ++i)
        replayed.is_outdated |= replayed.differs(entry->sent.indices[i], real(sent[i]).unwatched());
    }
    const Entry<Options>* token = entry.get();
    journal()->add(std::move(entry));
    return token;
  }

  void record_finish(std::shared_ptr<Exchange> exchange, const std::vector<char*>& received) const override {
    auto entry = std::make_unique<Finish>();
    entry->exchange = std::move(exchange);
    for (char* number : received)
      entry->received.push_back(number && this->is_recording() ? add_result(*journal(), real(number)) : 0);
    journal()->add(std::move(entry));
  }

 private:
  struct Start : Entry<Options> {
    std::shared_ptr<Exchange> exchange;
    EntryInputs<Options> sent;

    void reverse(Adjoint* adjoints) override {
      const Numbers amounts = exchange->finish(Direction::reverse, lanes);
      for (std::size_t i = 0; i < sent.indices.size(); ++i) {
        auto amount = from_doubles<Scalar, Adjoint>(&amounts[i * lanes]);
        for (int lane = 0; lane < Options::width; ++lane)
          maths::lane(adjoints[sent.indices[i]], lane) += maths::lane(amount, lane);
      }
    }

    void forward(Adjoint* tangents) override {
      Numbers given(sent.indices.size() * lanes);
      for (std::size_t i = 0; i < sent.indices.size(); ++i)
        to_doubles<Scalar>(tangents[sent.indices[i]], &given[i * lanes]);
      exchange->start(Direction::forward, std::move(given), lanes);
    }

    void replay(Replay<Value>& replay) override {
      const std::vector<Value>& values = sent.refreshed(replay);
      Numbers given(values.size() * parts_of<Value>);
      for (std::size_t i = 0; i < values.size(); ++i) to_doubles<Scalar>(values[i], &given[i * parts_of<Value>]);
      exchange->start(Direction::primal, std::move(given), parts_of<Value>);
    }

    [[nodiscard]] std::size_t bytes() const override { return sizeof *this + sent.bytes() + exchange->bytes(); }
  };

  struct Finish : Entry<Options> {
    std::shared_ptr<Exchange> exchange;
    std::vector<typename Options::Index> received;

    void reverse(Adjoint* adjoints) override {
      Numbers given(received.size() * lanes);
      for (std::size_t i = 0; i < received.size(); ++i)
        if (received[i] != 0) to_doubles<Scalar>(std::exchange(adjoints[received[i]], {}), &given[i * lanes]);
      exchange->start(Direction::reverse, std::move(given), lanes);
    }

    void forward(Adjoint* tangents) override {
      const Numbers arrived = exchange->finish(Direction::forward, lanes);
      for (std::size_t i = 0; i < received.size(); ++i)
        if (received[i] != 0) tangents[received[i]] = from_doubles<Scalar, Adjoint>(&arrived[i * lanes]);
    }

    void replay(Replay<Value>& replay) override {
      const Numbers arrived = exchange->finish(Direction::primal, parts_of<Value>);
      if (exchange->has_diverged()) replay.diverge({});
      for (std::size_t i = 0; i < received.size(); ++i)
        if (received[i] != 0) replay.set(received[i], from_doubles<Scalar, Value>(&arrived[i * parts_of<Value>]));
    }

    [[nodiscard]] std::size_t bytes() const override {
      return sizeof *this + (received.size() * sizeof(typename Options::Index));
    }
  };
};

}  // namespace ebb::detail::mpi
