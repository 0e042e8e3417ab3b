#include "mpi/compiled.hpp"

#include "mpi/compiled_fold.hpp"
#include "mpi/dual_product.hpp"
#include "mpi/fold.hpp"
#include "mpi/log.hpp"
#include "mpi/notices.hpp"
#include "mpi/partners.hpp"
#include "mpi/patterns.hpp"
#include "mpi/reduction.hpp"

namespace ebb::detail::mpi {
namespace {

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
    if (!log) return start_in(nullptr);
    log->guard(nullptr, [&] {
      const bool is_bound = made_with_ && maker_.lock().get() == log;
      const Shape& shape = *operand_.region.shape;
      if (is_bound != (log->announced() != nullptr) && !shape.number_type && (shape.planes != 0 || shape.has_raw_bytes))
        refuse(call_.name,
               "a persistent request must be made and started within one call of the differentiated function, in code "
               "that Ebb can see; make it there, or use MPI_Isend and MPI_Irecv");
      operand_.bindings = is_bound ? made_with_ : nullptr;
      start_in(log);
    });
  }

  void finish() final {
    const auto log = log_.lock();
    log ? log->guard(operand_.bindings.get(), [&] { finish_in(log.get()); }) : finish_in(nullptr);
  }

 protected:
  // The log is null for a call in plain code.
  virtual void start_in(Log* log) = 0;
  virtual void finish_in(Log* log) = 0;

  [[nodiscard]] bool is_logged() const { return !log_.expired(); }
  [[nodiscard]] bool has_numbers() const { return !operand_.is_raw() || operand_.has_shadows(); }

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

  bool abandon() override { return true; }

 private:
  void start_in(Log* log) override {
    if (!comm_ && log && has_numbers()) comm_ = communicator_of(call_.comm, call_.name);
    if (!comm_) return;
    Ticket ticket{call_.destination, call_.send_tag, 0};
    {
      const auto guard = lock();
      ticket.number = comm_->sent[{ticket.peer, ticket.tag}]++;
    }
    note_message(*comm_, ticket);
    if (!log) return;
    const std::size_t length = operand_.is_active() ? operand_.length() : 0;
    send_notice(*comm_, ticket, {length, operand_.is_raw(), log->mode() == Mode::forward});
    if (length == 0) return;
    message_ = std::make_shared<NoticedMessage>(comm_, ticket, length, Message::End::sender, call_.name);
    log->start(message_, operand_);
  }

  void finish_in(Log* log) override {
    if (auto message = std::move(message_); log && message && !call_.blocks())
      log->finish(std::move(message), {}, false);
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

  [[nodiscard]] bool is_receive() const override { return true; }

  void bind(MPI_Request request) override {
    if (arrival_) arrival_->request = request;
  }

  void note(const MPI_Status& status) override {
    if (arrival_) arrival_->status = status;
  }

  bool abandon() override {
    if (is_logged() && is_expected_) return false;
    if (const auto arrival = std::move(arrival_)) arrival->assume_arrival();
    return true;
  }

 private:
  void start_in(Log* log) override {
    operand_.bytes = SIZE_MAX;
    is_expected_ = log && has_numbers();
    if (!comm_ && is_expected_) comm_ = communicator_of(call_.comm, call_.name);
    if (comm_ && !call_.matched) arrival_ = std::make_unique<Arrival>(comm_, call_.source, call_.receive_tag);
    if (is_expected_) log->expect(operand_);
  }

  void finish_in(Log* log) override {
    const std::unique_ptr<Arrival> arrival = std::move(arrival_);
    if (!arrival) return;
    const MPI_Status& status = *arrival->status;
    if (log) operand_.bytes = bytes_of(status);
    const std::optional<Ticket> ticket = arrival->ticket(has_notice(*comm_, status.MPI_SOURCE, status.MPI_TAG) || log);
    if (ticket) note_message(*comm_, *ticket);
    std::shared_ptr<Message> message = ticket ? derivative_of(*ticket, log) : nullptr;
    if (log && is_expected_) log->finish(std::move(message), operand_, true);
  }

  /// Returns null if the numbers that arrived are constants.
  std::shared_ptr<Message> derivative_of(const Ticket& ticket, Log* log) {
    const bool takes_numbers = log && is_expected_ && has_numbers() && operand_.length() > 0;
    const std::optional<Notice> notice = take_notice(*comm_, ticket, takes_numbers);
    if (!notice && takes_numbers && operand_.has_shadows())
      complain(
          "its message was sent outside any derivative; differentiate that call too, or receive the message in a "
          "function marked EBB_CONSTANT");
    if (!notice || notice->numbers == 0) return nullptr;

    using End = Message::End;
    End end = End::receiver;
    if (notice->is_declined) {
      end = End::unreceived;
    } else if (!log) {
      end = End::outside;
    } else if (!takes_numbers || notice->is_raw != operand_.is_raw() || notice->numbers != operand_.length()) {
      end = End::untyped;
    } else if (!operand_.bindings && !log->trusts_opaque_code()) {
      end = End::blind;
    } else if (notice->is_forward != (log->mode() == Mode::forward)) {
      end = End::unswept;
    }
    if (end == End::receiver) return std::make_shared<NoticedMessage>(comm_, ticket, notice->numbers, end, call_.name);
    decline(*comm_, ticket, *notice, end);
    complain(problem_of(end));
    return nullptr;
  }

  void complain(const char* problem) const {
    if (Log::live()) Log::live()->complain(operand_.bindings.get(), call_.name + (": " + std::string(problem)));
  }

  std::shared_ptr<Communicator> comm_;
  std::unique_ptr<Arrival> arrival_;
  bool is_expected_ = false;  ///< Set if the log has been told of this receive.
};

/// Returns the length of the derivative of each block on one side of a collective. A raw operand gets its parts too.
Counts lengths_of(const Counts& elements, Operand& operand) {
  if (!operand.is_raw()) return elements.times(operand.region.shape->numbers);
  Counts lengths = elements.times(operand.region.shape->bytes);
  operand.parts = lengths.all.empty() ? std::vector(lengths.blocks, lengths.each) : lengths.all;
  lengths.each = raw_length(lengths.each);
  for (std::size_t& length : lengths.all) length = raw_length(length);
  return lengths;
}

/// The transfer of a collective call. A non-blocking call cannot wait for the Agreement, so it prepares for a sweep
/// that may not be needed.
class Together : public Logged {
 public:
  Together(const Call& call, Share share, Operand sent, Operand received)
      : Logged(call, std::move(received)),
        share_(std::move(share)),
        sent_(std::move(sent)),
        route_(share_.route),
        comm_(communicator_for_collective(call)) {
    if (share_.mixed_numbers) {
      route_ = *share_.mixed_numbers;
      return;
    }
    route_.sent = lengths_of(route_.sent, sent_);
    route_.received = lengths_of(route_.received, operand_);
  }

  bool is_ready() override { return agreement_.is_reached() && (!exchange_ || exchange_->is_ready()); }

 private:
  using Excuse = Agreement::Excuse;

  [[nodiscard]] Excuse excuse(const Log& log) const {
    const auto& blocks = share_.received.blocks;
    const auto is_written = [](const Region::Block& block) { return !block.is_kept && block.count > 0; };
    if (operand_.length() == 0 || std::none_of(blocks.begin(), blocks.end(), is_written)) return Excuse::none;
    if (!has_numbers()) return Excuse::has_no_type;
    return !operand_.bindings && !log.trusts_opaque_code() ? Excuse::is_blind : Excuse::none;
  }

  void start_in(Log* log) override {
    agreement_.propose(sent_.is_active() ? Agreement::Motion::active : Agreement::Motion::inactive, excuse(*log),
                       comm_);
    if (call_.blocks() && agreement_.meets_barrier()) refuse(call_.name, problem_of(Message::End::absent));
    if (!has_numbers()) operand_.bindings = nullptr;
    log->expect(operand_);
    if (call_.blocks() && (!agreement_.is_active() || agreement_.loss() != Excuse::none)) return;
    exchange_ = make_exchange(*log);
    if (exchange_) start_ = log->start(exchange_, sent_);
  }

  std::shared_ptr<Collective> make_exchange(const Log& log) {
    const Mode mode = log.mode();
    if (call_.pattern < Pattern::reduce) return std::make_shared<Collective>(comm_, route_, call_);
    if (share_.shape().numbers == 0) return nullptr;
    if (Boundary* boundary = log.boundary()) return pattern_reduction(comm_, share_, call_, *boundary, log.arena());
    if (log.is_second_order() && function_of(call_.op))
      refuse(call_.name, "its operation has no second derivative; gather the numbers, and combine them on each rank");
    if (function_of(call_.op)) return compiled_fold(comm_, share_, call_, mode, operand_.has_shadows());
    const std::optional<Operation> operation = operation_of(call_.op, share_.shape());
    if (!operation) return nullptr;
    if (operation == Operation::sum) return std::make_shared<Collective>(comm_, route_, call_);
    const bool is_dual = log.is_second_order() && operation == Operation::product;
    auto reduction = is_dual ? std::make_shared<DualProduct>(comm_, share_, call_)
                             : std::make_shared<Reduction>(comm_, share_, call_, *operation, plain_arithmetic());
    std::size_t index = 0;
    share_.sent.for_each_number(SIZE_MAX, [&](MPI_Aint offset, Content content, bool) {
      reduction->packet(index++)[head_size] = read_number(share_.sent.base + offset, content);
    });
    if (mode != Mode::forward && !is_dual) reduction->linearise();
    return reduction;
  }

  void finish_in(Log* log) override {
    if (!log) return;
    using End = Message::End;
    if (const Excuse loss = agreement_.loss(); loss != Excuse::none)
      refuse(call_.name, problem_of(loss == Excuse::is_outside ? End::outside
                                    : loss == Excuse::is_blind ? End::blind
                                                               : End::untyped));
    if (agreement_.is_active()) {
      if (!exchange_) refuse_operation(call_.name);
      exchange_->complete();
      log->add_gate(comm_, agreement_.vote());
    } else if (std::exchange(exchange_, nullptr) && log->mode() != Mode::forward) {
      log->withdraw(start_);
    }
    log->finish(exchange_, operand_, true);
  }

  Share share_;
  Operand sent_;
  Route route_;  ///< Its counts are in entries of the derivative.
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

Operand operand_of(const Call& call, Region region, bool is_in_receive_buffer, bool is_written) {
  Operand operand{
      std::move(region), Log::live() ? Log::live()->announced() : nullptr, is_in_receive_buffer, SIZE_MAX, {}};
  const Shape& shape = *operand.region.shape;
  const auto is_used = [](const Region::Block& block) { return !block.is_kept && block.count > 0; };
  if (!operand.bindings || std::none_of(operand.region.blocks.begin(), operand.region.blocks.end(), is_used))
    return operand;
  if (shape.number_type) return operand;
  if (operand.binding()->layout.is_unexpected && operand.has_shadows())
    refuse(call.name,
           "it starts at an integer in a struct, and runs on into numbers that have derivatives; pass a pointer to the "
           "whole struct");
  if (const Binding& binding = *operand.binding(); shape.planes == 0 && binding.is_hidden_by(shape) &&
                                                   !binding.layout.is_unexpected && binding.has_shadows() &&
                                                   !binding.knows_places())
    refuse(call.name,
           "it moves numbers that have derivatives as bytes, and Ebb cannot tell where they lie; write MPI_BYTE in the "
           "call itself, or describe them with MPI_Type_create_struct");
  if (shape.numbers > 0 && !operand.region.base)
    refuse(call.name, "Ebb cannot follow addresses from MPI_BOTTOM; give offsets from the start of one object");
  if (is_written && (shape.planes & ~operand.binding()->facts.planes) != 0)
    refuse(call.name, "its datatype has numbers that its buffer's type does not; pass a pointer to the whole object");
  return operand;
}

std::unique_ptr<Transfer> compiled_send(const Call& call, Region sent) {
  return guarded([&]() -> std::unique_ptr<Transfer> {
    return std::make_unique<Send>(call, operand_of(call, std::move(sent), false, false));
  });
}

std::unique_ptr<Transfer> compiled_receive(const Call& call, Region received, std::unique_ptr<Arrival> matched) {
  return guarded([&]() -> std::unique_ptr<Transfer> {
    return std::make_unique<Receive>(call, operand_of(call, std::move(received), true, true), std::move(matched));
  });
}

std::unique_ptr<Transfer> compiled_collective(const Call& call, Share share) {
  return guarded([&]() -> std::unique_ptr<Transfer> {
    Operand sent = operand_of(call, share.sent, share.is_in_place, false);
    Operand received = operand_of(call, share.received, true, true);
    if (call.pattern >= Pattern::reduce && share.shape().numbers == 0) {
      if (sent.has_shadows() && (share.shape().has_raw_bytes || function_of(call.op)))
        refuse(call.name,
               "it reduces numbers that have derivatives as bytes; describe them with MPI_Type_create_struct");
      sent.region.blocks.clear();
      received.region.blocks.clear();
    }
    if (share.shape().numbers == 0 && !sent.has_shadows() && !find_communicator(call.comm)) return nullptr;
    return std::make_unique<Together>(call, std::move(share), std::move(sent), std::move(received));
  });
}

}  // namespace ebb::detail::mpi
