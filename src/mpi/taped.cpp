#include "mpi/taped.hpp"

#include <cstring>
#include <ebb/detail/tape/stream.hpp>

#include "mpi/fold.hpp"
#include "mpi/reduction.hpp"

namespace ebb::detail::mpi {
namespace {

using Addresses = std::vector<char*>;
using Mark = std::uint32_t;  ///< Follows each packed value, and is zero for a passive number.

constexpr const char* no_tape =
    "active numbers reach a rank whose thread has no tape; make an ebb::Tape there, and pause it if need be";

std::size_t value_bytes(const NumberType& type) { return type.arithmetic.parts * type.scalar_bytes; }

Addresses addresses_in(const Region& region) {
  Addresses all;
  region.for_each_number(SIZE_MAX, [&](MPI_Aint offset, Content, bool) { all.push_back(region.base + offset); });
  return all;
}

/// Copies a region to `wire`, with `mark` on each active number. Returns whether any number is active.
bool pack(const Region& region, Mark mark, char* wire) {
  const NumberType* type = region.shape->number_type;
  bool has_active = false;
  region.for_each_piece(SIZE_MAX, [&](const Piece& piece, bool) {
    std::memcpy(wire, region.base + piece.offset, piece.bytes);
    for (std::size_t i = 0; i < piece.numbers(); ++i) {
      const bool is_active = type->taping->is_active(region.base + piece.offset + (i * piece.stride));
      char* cursor = wire + (i * piece.stride) + value_bytes(*type);
      put(cursor, is_active ? mark : 0);
      has_active |= is_active;
    }
    wire += piece.bytes;
  });
  return has_active;
}

/// Copies `wire` to a region, as passive numbers. For each number, `active` gets its address if it is to be made
/// active, and otherwise null. Returns the mark of the active numbers, or zero.
Mark unpack(const char* wire, std::size_t bytes, const Region& region, Addresses& active) {
  const NumberType* type = region.shape->number_type;
  Mark found = 0;
  region.for_each_piece(bytes, [&](const Piece& piece, bool is_kept) {
    if (piece.content == Content::other && !is_kept) std::memcpy(region.base + piece.offset, wire, piece.bytes);
    for (std::size_t i = 0; i < piece.numbers(); ++i) {
      char* number = region.base + piece.offset + (i * piece.stride);
      const char* packed = wire + (i * piece.stride);
      const Mark mark = is_kept ? 0 : peek<Mark>(packed + value_bytes(*type));
      active.push_back(mark != 0 ? number : nullptr);
      found |= mark;
      if (is_kept) continue;
      type->taping->make_passive(number);
      std::memcpy(number, packed, value_bytes(*type));
    }
    wire += piece.bytes;
  });
  return found;
}

char* bytes_in(Numbers& numbers) { return reinterpret_cast<char*>(numbers.data()); }

class Send : public Transfer {
 public:
  Send(Call& call, Region sent)
      : call_(call),
        sent_(std::move(sent)),
        comm_(communicator_of(call.comm, call.name)),
        wire_(doubles_for(sent_.bytes())) {
    call.sent = call.buffer = wire_.data();
    call.send_count = call.count = as_count(sent_.bytes());
    call.send_type = call.type = MPI_BYTE;
  }

  void start() override {
    Mark mark = 0;
    for (const auto guard = lock(); mark == 0;) mark = ++comm_->taped_messages;
    if (!pack(sent_, mark, bytes_in(wire_))) return;
    message_ = std::make_shared<Message>(comm_, Ticket{call_.destination, call_.send_tag, mark}, sent_.numbers(),
                                         Message::End::sender, call_.name);
    sent_.shape->taping()->record_start(message_, addresses_in(sent_));
  }

  void finish() override {
    const Taping& taping = *sent_.shape->taping();
    if (message_ && !call_.blocks() && taping.has_tape()) taping.record_finish(message_, {});
    message_.reset();
  }

  bool abandon() override { return true; }

 private:
  Call call_;
  Region sent_;
  std::shared_ptr<Communicator> comm_;
  Numbers wire_;
  std::shared_ptr<Message> message_;
};

class Receive : public Transfer {
 public:
  Receive(Call& call, Region received, std::shared_ptr<Communicator> comm)
      : name_(call.name), received_(std::move(received)), comm_(std::move(comm)) {
    // MPI_Sendrecv_replace has one buffer, which the send has packed.
    const bool shares_buffer = call.buffer_is_shared && call.destination != MPI_PROC_NULL;
    if (!shares_buffer) own_wire_.resize(doubles_for(received_.bytes()));
    wire_ = shares_buffer ? static_cast<char*>(call.buffer) : bytes_in(own_wire_);
    call.received = call.buffer = wire_;
    call.receive_count = call.count = as_count(received_.bytes());
    call.receive_type = call.type = MPI_BYTE;
  }

  void note(const MPI_Status& status) override { status_ = status; }

  void finish() override {
    Addresses active;
    const Mark mark = unpack(wire_, bytes_of(status_), received_, active);
    if (mark == 0) return;
    const Taping& taping = *received_.shape->taping();
    if (!taping.has_tape()) refuse(name_, no_tape);
    taping.record_finish(std::make_shared<Message>(comm_, Ticket{status_.MPI_SOURCE, status_.MPI_TAG, mark},
                                                   active.size(), Message::End::receiver, name_),
                         active);
  }

 private:
  const char* name_;
  Region received_;
  std::shared_ptr<Communicator> comm_;
  Numbers own_wire_;
  char* wire_;
  MPI_Status status_{};
};

/// The transfer of a collective call. Ebb makes the call itself, on its own communicator, and the program gets the
/// request of `primal_`.
class Together : public Transfer {
 public:
  Together(const Call& call, Share share)
      : share_(std::move(share)),
        comm_(communicator_for_collective(call)),
        type_(*share_.shape().number_type),
        name_(call.name) {}

  bool is_ready() override { return agreement_.is_reached() && exchange_->is_ready(); }

 protected:
  /// Starts the Agreement, and returns whether a sweep may need this call.
  bool propose(const Call& call, bool is_active) {
    const Taping* taping = type_.taping;
    if (!taping) return false;
    agreement_.propose(is_active ? Agreement::Motion::active : Agreement::Motion::plain,
                       taping->has_tape() ? Agreement::Excuse::none : Agreement::Excuse::is_blind, comm_);
    if (call.blocks() && !agreement_.is_active()) return false;
    if (taping->has_tape()) start_ = taping->record_start(exchange_, addresses_in(share_.sent));
    return true;
  }

  int hand_over(const Call& call) {
    if (!call.blocks()) *call.request = primal_.hand_over();
    return MPI_SUCCESS;
  }

  void conclude(const Addresses& active) {
    if (!type_.taping) return;
    if (agreement_.loss() == Agreement::Excuse::is_blind) refuse(name_, no_tape);
    if (agreement_.loss() != Agreement::Excuse::none)
      refuse(name_, "some rank's datatype has none of the tape's numbers; use ebb::mpi::datatype on every rank");
    if (!agreement_.is_active()) {
      if (start_) type_.taping->withdraw(start_);
      return;
    }
    exchange_->complete();
    type_.taping->record_finish(exchange_, active);
  }

  Share share_;
  std::shared_ptr<Communicator> comm_;
  const NumberType& type_;
  std::shared_ptr<Collective> exchange_;
  Flight primal_;

 private:
  const char* name_;
  Agreement agreement_;
  const void* start_ = nullptr;
};

class Move : public Together {
 public:
  using Together::Together;

  int run(const Call& call) override {
    Numbers wire(doubles_for(share_.sent.bytes()));
    exchange_ = std::make_shared<Collective>(comm_, share_.in_numbers(), call);
    propose(call, pack(share_.sent, 1, bytes_in(wire)));
    primal_.launch(share_.in_bytes(), {MPI_BYTE, 1}, std::move(wire), *comm_);
    return hand_over(call);
  }

  void finish() override {
    Addresses active;
    unpack(bytes_in(primal_.arrived()), SIZE_MAX, share_.received, active);
    conclude(active);
  }
};

/// A reduction by the user's operation. That function computes with the tape's numbers, and so records itself.
class Folded : public Move {
 public:
  Folded(const Call& call, std::unique_ptr<Fold> fold, Region target)
      : Move(call, fold->gathering), fold_(std::move(fold)), target_(std::move(target)) {}

  void finish() override {
    Move::finish();
    fold_->for_each_step([&](void* const* arguments) {
      fold_->function(arguments[0], arguments[1], static_cast<int*>(arguments[2]),
                      static_cast<MPI_Datatype*>(arguments[3]));
    });
    target_.for_each_piece(SIZE_MAX, [&](const Piece& piece, bool is_kept) {
      char* to = target_.base + piece.offset;
      const char* from = fold_->result.base + piece.offset;
      if (piece.content == Content::other && !is_kept) std::memcpy(to, from, piece.bytes);
      for (std::size_t i = 0; i < piece.numbers() && !is_kept; ++i)
        type_.taping->assign(to + (i * piece.stride), from + (i * piece.stride));
    });
    for (char* number : addresses_in(share_.received)) type_.taping->make_passive(number);
  }

 private:
  std::unique_ptr<Fold> fold_;
  Region target_;
};

class Reduced : public Together {
 public:
  using Together::Together;

  int run(const Call& call) override {
    const std::optional<Operation> operation = operation_of(call.op, share_.shape());
    if (!operation) refuse_operation(call.name);
    const auto reduction = std::make_shared<Reduction>(comm_, share_, call, *operation, type_.arithmetic);
    exchange_ = reduction;
    bool has_active = false;
    std::size_t index = 0;
    for (const char* number : addresses_in(share_.sent)) {
      double* packet = reduction->packet(index++);
      packet[activity] = type_.taping && type_.taping->is_active(number) ? 1 : 0;
      has_active |= packet[activity] != 0;
      for (std::size_t part = 0; part < type_.arithmetic.parts; ++part)
        packet[head_size + part] = read_number(number + (part * type_.scalar_bytes), scalar());
    }
    if (propose(call, has_active)) reduction->linearise();
    reduction->reduce_values(primal_);
    return hand_over(call);
  }

  void finish() override {
    static_cast<Reduction&>(*exchange_).note_results(primal_.arrived());
    const double* next = primal_.arrived().data();
    const Region& received = share_.received;
    const std::optional<MPI_Aint> pair = received.shape->location();
    Addresses active;
    received.for_each_number(SIZE_MAX, [&](MPI_Aint offset, Content, bool is_kept) {
      const double* packet = std::exchange(next, next + head_size + type_.arithmetic.parts);
      char* number = received.base + offset;
      active.push_back(!is_kept && packet[activity] != 0 ? number : nullptr);
      if (is_kept) return;
      if (type_.taping) type_.taping->make_passive(number);
      for (std::size_t part = 0; part < type_.arithmetic.parts; ++part)
        write_number(number + (part * type_.scalar_bytes), scalar(), packet[head_size + part]);
      if (char* place = pair ? number + *pair - received.shape->pieces[0].offset : nullptr)
        put(place, static_cast<int>(packet[location]));
    });
    conclude(active);
  }

 private:
  [[nodiscard]] Content scalar() const {
    return type_.scalar_bytes == sizeof(float) ? Content::single_precision : Content::double_precision;
  }
};

}  // namespace

std::unique_ptr<Transfer> taped_send(Call& call, Region sent) { return std::make_unique<Send>(call, std::move(sent)); }

std::unique_ptr<Transfer> taped_receive(Call& call, Region received, std::shared_ptr<Communicator> comm) {
  return std::make_unique<Receive>(call, std::move(received), std::move(comm));
}

std::unique_ptr<Transfer> taped_collective(const Call& call, Share share) {
  const bool is_taped = share.shape().taping() != nullptr;
  if (call.pattern >= Pattern::reduce && !function_of(call.op))
    return std::make_unique<Reduced>(call, std::move(share));
  if (!is_taped) return nullptr;
  if (call.pattern < Pattern::reduce) return std::make_unique<Move>(call, std::move(share));
  const auto comm = communicator_for_collective(call);
  return std::make_unique<Folded>(call, std::make_unique<Fold>(call, share, comm->rank, comm->size), share.received);
}

}  // namespace ebb::detail::mpi
