#include "mpi/compiled_fold.hpp"

#include <cstring>

#include <ebb/abi/find_export.hpp>
#include "mpi/fold.hpp"

namespace ebb::detail::mpi {
namespace {

/// The gathered operands have no shadows, so their derivatives are looked up by address, in an arena of their own.
class CompiledFold : public Collective {
 public:
  CompiledFold(std::shared_ptr<Communicator> comm, std::unique_ptr<Fold> fold, const Call& call, Mode mode, bool folds)
      : Collective(std::move(comm), fold->gathering.in_numbers(), call),
        fold_(std::move(fold)),
        name_(call.name),
        mode_(mode == Mode::forward ? mode : Mode::split),
        folds_(folds) {
    const Share& share = fold_->gathering;
    Numbers wire(doubles_for(share.sent.bytes()));
    char* next = reinterpret_cast<char*>(wire.data());
    share.sent.for_each_piece(SIZE_MAX, [&](const Piece& piece, bool) {
      next = std::copy_n(share.sent.base + piece.offset, piece.bytes, next);
    });
    const std::size_t bytes = share.sent.shape->bytes;
    values_.launch(share.route.times(bytes, bytes), {MPI_BYTE, 1}, std::move(wire), *comm_);
  }

  bool is_ready() override { return values_.has_landed(); }

  void complete() override {
    Collective::complete();
    derivative_ = find_export(reinterpret_cast<const void*>(fold_->function), mode_).wanted;
    if (!derivative_ || !derivative_->entry)
      refuse(name_, std::string("its operation has no derivative: ") +
                        (derivative_ ? derivative_->problem : "mark the function EBB_DIFFERENTIABLE"));
    const Numbers wire = values_.take();
    const char* next = reinterpret_cast<const char*>(wire.data());
    operands().for_each_piece(SIZE_MAX, [&](const Piece& piece, bool) {
      std::memcpy(operands().base + piece.offset, std::exchange(next, next + piece.bytes), piece.bytes);
    });
    if (mode_ != Mode::forward) run_steps();
  }

  void start(Direction direction, Numbers given, std::size_t lanes) override {
    if (direction == Direction::reverse) {
      write(fold_->result, given);
      for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) derivative_->propagate(*frame, arena_);
      given = read(operands());
      arena_.clear_looked_up();
    }
    Collective::start(direction, std::move(given), lanes);
  }

  Numbers finish(Direction direction, std::size_t lanes) override {
    Numbers arrived = Collective::finish(direction, lanes);
    if (direction == Direction::reverse) return arrived;
    write(operands(), arrived);
    run_steps();
    return read(fold_->result);
  }

 private:
  [[nodiscard]] const Region& operands() const { return fold_->gathering.received; }

  void run_steps() {
    if (!folds_) return;
    fold_->for_each_step([&](void* const* arguments) {
      constexpr std::array<void*, 4> no_shadows{};
      frames_.push_back(derivative_->entry(arena_, arguments, no_shadows.data()));
    });
    arena_.repeat_failure();
  }

  void write(const Region& region, const Numbers& all) {
    auto next = all.begin();
    region.for_each_number(SIZE_MAX, [&](MPI_Aint offset, Content content, bool) {
      write_number(arena_.look_up(region.base + offset, static_cast<Plane>(content)), content, *next++);
    });
  }

  Numbers read(const Region& region) {
    Numbers all;
    region.for_each_number(SIZE_MAX, [&](MPI_Aint offset, Content content, bool) {
      all.push_back(read_number(arena_.look_up(region.base + offset, static_cast<Plane>(content)), content));
    });
    return all;
  }

  std::unique_ptr<Fold> fold_;
  const char* name_;
  Mode mode_;
  bool folds_;
  Flight values_;
  const Export* derivative_ = nullptr;
  Arena arena_;
  std::vector<void*> frames_;
};

}  // namespace

std::shared_ptr<Collective> compiled_fold(std::shared_ptr<Communicator> comm, const Share& share, const Call& call,
                                          Mode mode, bool folds) {
  auto fold = std::make_unique<Fold>(call, share, comm->rank, comm->size);
  return std::make_shared<CompiledFold>(std::move(comm), std::move(fold), call, mode, folds);
}

}  // namespace ebb::detail::mpi
