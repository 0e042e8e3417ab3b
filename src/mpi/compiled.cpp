#include "mpi/compiled.hpp"

#include "mpi/compiled_fold.hpp"
#include "mpi/fold.hpp"
#include "mpi/log.hpp"
#include "mpi/reduction.hpp"

namespace ebb::detail::mpi {
namespace {

/// Pairs a region with the shadows that generated code announced, and refuses a call that would lose a derivative.
Operand operand_of(const Call& call, Region region, bool is_in_receive_buffer, bool is_written) {
  Operand operand{std::move(region), Log::live() ? Log::live()->announced() : nullptr, is_in_receive_buffer};
  const Shape& shape = *operand.region.shape;
  const auto is_used = [](const Region::Block& block) { return !block.is_kept && block.count > 0; };
  if (!operand.bindings || std::none_of(operand.region.blocks.begin(), operand.region.blocks.end(), is_used))
    return operand;
  if (shape.numbers == 0 && shape.has_raw_bytes && operand.binding()->has_shadows())
    refuse(call.name, "it moves numbers that have derivatives as bytes; describe them with MPI_Type_create_struct");
  if (shape.numbers > 0 && !operand.region.base)
    refuse(call.name, "Ebb cannot follow addresses from MPI_BOTTOM; give offsets from the start of one object");
  if (is_written && (shape.planes & ~operand.binding()->facts.planes) != 0)
    refuse(call.name, "its datatype has numbers that its buffer's type does not; pass a pointer to the whole object");
  return operand;
}

/// A transfer that is recorded in the Log. It finds its log when it starts, because a persistent request may be started
/// in a later call than the one that made it, or outside any derivative.
class Logged : public Transfer {
 public:
  Logged(const Call& call, Operand operand) : call_(call), operand_(std::move(operand)), made_with_(operand_.bindings) {
    if (Log::live()) maker_ = Log::live()->weak_from_this();
  }

  void start() final {
    Log* log = Log::live();
    log_ = log ? log->weak_from_this() : std::weak_ptr<Log>();
    if (!log) return;
    log->guard(nullptr, [&] {
      const bool is_bound = made_with_ && maker_.lock().get() == log;
      if (is_bound != (log->announced() != nullptr))
        refuse(call_.name,
               "a persistent request must be made and started within one call of the differentiated function, in code "
               "that Ebb can see; make it there, or use MPI_Isend and MPI_Irecv");
      operand_.bindings = is_bound ? made_with_ : nullptr;
      start_in(*log);
    });
  }

  void finish() final {
    if (const auto log = log_.lock()) log->guard(operand_.bindings.get(), [&] { finish_in(*log); });
  }

 protected:
  virtual void start_in(Log& log) = 0;
  virtual void finish_in(Log& log) = 0;
  [[nodiscard]] bool is_logged() const { return !log_.expired(); }

  Call call_;
  Operand operand_;

 private:
  std::shared_ptr<Bindings> made_with_;
  std::weak_ptr<Log> maker_;
  std::weak_ptr<Log> log_;
};

class Send : public Logged {
 public:
  Send(const Call& call, Operand sent) : Logged(call, std::move(sent)), comm_(find_communicator(call.comm)) {}

  [[nodiscard]] bool can_be_abandoned() const override { return true; }

 private:
  void start_in(Log& log) override {
    if (!comm_) comm_ = communicator_of(call_.comm, call_.name);
    Ticket ticket{call_.destination, call_.send_tag, 0};
    {
      const auto guard = lock();
      ticket.number = comm_->sent[{ticket.peer, ticket.tag}]++;
    }
    message_ = std::make_shared<Message>(
        comm_, ticket, operand_.region.numbers(),
        operand_.has_shadows() ? Message::End::active_sender : Message::End::passive_sender, call_.name);
    log.start(message_, operand_);
  }

  void finish_in(Log& log) override {
    if (!call_.blocks()) log.finish(std::move(message_), {}, false);
  }

  std::shared_ptr<Communicator> comm_;
  std::shared_ptr<Message> message_;
};

class Receive : public Logged {
 public:
  Receive(const Call& call, Operand received, std::unique_ptr<Arrival> matched)
      : Logged(call, std::move(received)),
        comm_(matched ? matched->comm : find_communicator(call.comm)),
        arrival_(std::move(matched)) {}

  void bind(MPI_Request request) override {
    if (arrival_) arrival_->request = request;
  }

  void note(const MPI_Status& status) override {
    if (arrival_) arrival_->status = status;
  }

  [[nodiscard]] bool can_be_abandoned() const override { return !is_logged(); }

 private:
  void start_in(Log& log) override {
    if (!comm_) comm_ = communicator_of(call_.comm, call_.name);
    if (!call_.matched) arrival_ = std::make_unique<Arrival>(comm_, call_.source, call_.receive_tag);
    arrival_->has_numbers = [this](std::size_t bytes) { return operand_.region.numbers(bytes) > 0; };
    operand_.bytes = SIZE_MAX;
    log.expect(operand_);
  }

  void finish_in(Log& log) override {
    const std::unique_ptr<Arrival> arrival = std::move(arrival_);
    operand_.bytes = bytes_of(*arrival->status);
    std::shared_ptr<Message> message;
    if (const std::optional<Ticket> ticket = arrival->ticket()) {
      const bool is_blind = !operand_.bindings && !log.trusts_opaque_code();
      message = std::make_shared<Message>(comm_, *ticket, operand_.region.numbers(operand_.bytes),
                                          is_blind ? Message::End::blind_receiver : Message::End::receiver, call_.name);
    }
    log.finish(std::move(message), operand_, true);
  }

  std::shared_ptr<Communicator> comm_;
  std::unique_ptr<Arrival> arrival_;
};

/// The transfer of a collective call. A non-blocking call cannot wait for the Agreement, so it prepares for a sweep
/// that may not be needed.
class Together : public Logged {
 public:
  Together(const Call& call, Share share, Operand sent, Operand received)
      : Logged(call, std::move(received)),
        share_(std::move(share)),
        sent_(std::move(sent)),
        comm_(communicator_for_collective(call)) {}

  bool is_ready() override { return agreement_.is_reached() && (!exchange_ || exchange_->is_ready()); }

 private:
  void start_in(Log& log) override {
    const bool is_blind = !operand_.bindings && !log.trusts_opaque_code() && !share_.received.blocks.empty();
    agreement_.propose(sent_.has_shadows(), is_blind, *comm_, call_.blocks());
    log.expect(operand_);
    if (call_.blocks() && !agreement_.is_active()) return;
    exchange_ = make_exchange(log.mode());
    if (exchange_) start_ = log.start(exchange_, sent_);
  }

  std::shared_ptr<Collective> make_exchange(Mode mode) {
    if (call_.pattern < Pattern::reduce) return std::make_shared<Collective>(comm_, share_.in_numbers(), call_);
    if (function_of(call_.op)) return compiled_fold(comm_, share_, call_, mode, operand_.has_shadows());
    const std::optional<Operation> operation = operation_of(call_.op, share_.shape());
    if (!operation) return nullptr;
    if (operation == Operation::sum) return std::make_shared<Collective>(comm_, share_.in_numbers(), call_);
    auto reduction = std::make_shared<Reduction>(comm_, share_, call_, *operation, plain_arithmetic());
    std::size_t index = 0;
    share_.sent.for_each_number(SIZE_MAX, [&](MPI_Aint offset, Content content, bool) {
      reduction->packet(index++)[head_size] = read_number(share_.sent.base + offset, content);
    });
    if (mode != Mode::forward) reduction->linearise();
    return reduction;
  }

  void finish_in(Log& log) override {
    if (agreement_.is_lost())
      refuse(call_.name,
             "its numbers have derivatives, but some rank makes the call in a function whose body Ebb cannot see; mark "
             "that function EBB_DIFFERENTIABLE");
    if (agreement_.is_active()) {
      if (!exchange_) refuse_operation(call_.name);
      exchange_->complete();
    } else if (std::exchange(exchange_, nullptr) && log.mode() != Mode::forward) {
      log.withdraw(start_);
    }
    log.finish(exchange_, operand_, true);
  }

  Share share_;
  Operand sent_;
  std::shared_ptr<Communicator> comm_;
  Agreement agreement_;
  std::shared_ptr<Collective> exchange_;
  std::size_t start_ = 0;
};

template <class Make>
std::unique_ptr<Transfer> guarded(const Make& make) {
  if (!Log::live()) return make();
  std::unique_ptr<Transfer> made;
  Log::live()->guard(nullptr, [&] { made = make(); });
  return made;
}

}  // namespace

std::unique_ptr<Transfer> compiled_send(const Call& call, Region sent) {
  return guarded([&]() -> std::unique_ptr<Transfer> {
    Operand operand = operand_of(call, std::move(sent), false, false);
    return operand.region.numbers() == 0 ? nullptr : std::make_unique<Send>(call, std::move(operand));
  });
}

std::unique_ptr<Transfer> compiled_receive(const Call& call, Region received, std::unique_ptr<Arrival> matched) {
  return guarded([&]() -> std::unique_ptr<Transfer> {
    Operand operand = operand_of(call, std::move(received), true, true);
    if (operand.region.numbers() > 0) return std::make_unique<Receive>(call, std::move(operand), std::move(matched));
    if (!matched) return nullptr;
    matched->has_numbers = [](std::size_t) { return false; };
    if (matched->ticket())
      refuse(call.name, "it was overtaken by a message of numbers with its tag; receive in the order of the probes");
    return nullptr;
  });
}

std::unique_ptr<Transfer> compiled_collective(const Call& call, Share share) {
  return guarded([&]() -> std::unique_ptr<Transfer> {
    Operand sent = operand_of(call, share.sent, share.is_in_place, false);
    Operand received = operand_of(call, share.received, true, true);
    if (share.shape().numbers == 0) return nullptr;
    return std::make_unique<Together>(call, std::move(share), std::move(sent), std::move(received));
  });
}

}  // namespace ebb::detail::mpi
