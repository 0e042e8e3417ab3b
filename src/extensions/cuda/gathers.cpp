#include "extensions/cuda/gathers.hpp"

#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "extensions/cuda/calls.hpp"
#include "extensions/cuda/plain_products.hpp"
#include "extensions/cuda/records.hpp"
#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// With larger records, too few blocks would fit on a multiprocessor.
constexpr std::uint64_t largest_record = 128;

constexpr std::uint64_t widest_load = 16;

/// A loop, with all that must be asked of the analyses before the control flow changes.
struct Plan : TileLoop {
  Value* count;  ///< The number of iterations, as computed before the loop.
  /// Set if all threads run the loop, and equally often. Otherwise the count is a field of the record.
  bool is_uniform;
  unsigned largest_count;  ///< It is zero if there is no bound.
};

Plan plan_of(const TileLoop& found, ControlFlow& flow, const Library& library) {
  ScalarEvolution& evolution = flow.evolution();
  Instruction* before = found.loop->getLoopPreheader()->getTerminator();
  Type* wide = Type::getInt64Ty(before->getContext());
  const SCEV* last = evolution.getNoopOrZeroExtend(flow.last_iteration(*found.loop), wide);
  Value* count =
      SCEVExpander(evolution, "count").expandCodeFor(evolution.getAddExpr(last, evolution.getOne(wide)), wide, before);
  const bool is_uniform = Formulas(*found.loop, library).axes_of(*count) == 0 &&
                          flow.loops().getLoopFor(found.barrier->getParent()) == found.loop->getParentLoop() &&
                          flow.dominators().dominates(before, found.barrier);
  Plan plan{found, count, is_uniform, evolution.getSmallConstantMaxTripCount(found.loop)};
  if (!is_uniform) plan.inputs.insert(count);
  return plan;
}

class Gatherer {
 public:
  Gatherer(const Plan& plan, const Gather& gather, const Records& records, std::uint64_t widest, const Library& library,
           IRBuilderBase& builder)
      : plan_(plan),
        gather_(gather),
        loop_(*plan.loop),
        records_(records),
        widest_(widest),
        library_(library),
        function_(*plan.barrier->getFunction()),
        builder_(builder) {}

  /// The usual group has one member for each iteration, in a block as wide as its tiles. That case gets code of its
  /// own, in which all sizes are known.
  void run() {
    place_ = call("place_in_group");
    const bool has_usual_case = plan_.largest_count != 0 && plan_.largest_count <= detail::largest_block;
    Value* count = builder_.getInt32(has_usual_case ? plan_.largest_count : detail::largest_block);
    Value* distance = call("member_distance");
    Value* is_usual = builder_.getFalse();
    if (has_usual_case) {
      const bool is_of_rows = (gather_.group & 3) == 2 && widest_ <= detail::largest_block;
      Value* usual_distance = is_of_rows ? builder_.getInt32(widest_) : distance;
      is_usual = builder_.CreateAnd(builder_.CreateICmpEQ(call("group_size"), count),
                                    builder_.CreateICmpEQ(distance, usual_distance));
      emit_if(is_usual, [&] { emit_iterations({place_, count, builder_.getInt32(0), count, usual_distance, false}); });
    }
    emit_if(builder_.CreateNot(is_usual), [&] {
      Value* stride = builder_.CreateBinaryIntrinsic(Intrinsic::umin, call("group_size"), count);
      emit_iterations({builder_.CreateURem(place_, stride), stride, call("first_term", {stride, builder_.getInt32(0)}),
                       call("first_term", {stride, builder_.getInt32(1)}), distance, has_usual_case});
    });
  }

 private:
  /// The work of one thread, which takes every `stride`th iteration from `first`, for the members `begin` to `end`.
  struct Share {
    Value* first;
    Value* stride;
    Value* begin;
    Value* end;
    Value* distance;  ///< The distance in rank between neighbouring members.
    bool is_rare;
  };

  /// The values of one member in one iteration, in place of the thread's own.
  struct Borrowed {
    Value* member;
    DenseMap<const Value*, Value*> values{0};
  };

  Value* call(StringRef name, SmallVector<Value*> arguments = {}) {
    arguments.insert(arguments.begin(), builder_.getInt32(gather_.group));
    CallInst* made = builder_.CreateCall(library_.support(name), arguments);
    made->setDoesNotAccessMemory();
    made->setDoesNotThrow();
    made->addFnAttr(Attribute::WillReturn);
    return made;
  }

  AllocaInst* variable(Value* initial, const Twine& name) {
    AllocaInst* made = create_variable(function_, initial->getType(), name);
    builder_.CreateStore(initial, made);
    return made;
  }

  Value* read(AllocaInst* from) { return builder_.CreateLoad(from->getAllocatedType(), from, from->getName()); }

  BasicBlock* create_block(const Twine& name) { return BasicBlock::Create(builder_.getContext(), name, &function_); }

  void emit_if(Value* condition, function_ref<void()> body) {
    BasicBlock* then = create_block("gather.then");
    BasicBlock* after = create_block("gather.after");
    builder_.CreateCondBr(condition, then, after);
    builder_.SetInsertPoint(then);
    body();
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  /// The body returns whether it runs again.
  void emit_repeat(const Twine& name, bool is_rare, function_ref<Value*()> body) {
    BasicBlock* header = create_block(name);
    builder_.CreateBr(header);
    builder_.SetInsertPoint(header);
    Value* again = body();
    BasicBlock* after = create_block(name + ".end");
    Instruction* latch = builder_.CreateCondBr(again, header, after);
    if (is_rare) mark_rare(*latch);
    builder_.SetInsertPoint(after);
  }

  /// Computes a value by its formula, unless `borrowed` has it already.
  Value* borrow(Value& value, Borrowed& borrowed) {
    if (Value* known = borrowed.values.lookup(&value)) return known;
    auto* instruction = dyn_cast<Instruction>(&value);
    if (!instruction) return &value;
    if (const auto axis = coordinate_of(value); axis && ((gather_.group >> *axis) & 1) != 0)
      return borrowed.values[&value] = call("coordinate_of_member", {borrowed.member, builder_.getInt32(*axis)});
    Instruction* copy = instruction->clone();
    for (Use& operand : copy->operands()) operand.set(borrow(*operand, borrowed));
    return borrowed.values[&value] = builder_.Insert(copy, instruction->getName());
  }

  void emit_iterations(const Share& share) {
    Type* wide = builder_.getInt64Ty();
    AllocaInst* iteration = variable(builder_.CreateZExt(share.first, wide), "step");
    // Where the counts differ, the first pass over the members finds the largest.
    Borrowed own{place_};
    AllocaInst* limit = variable(
        plan_.is_uniform ? borrow(*plan_.count, own) : builder_.CreateAdd(read(iteration), builder_.getInt64(1)),
        "limit");
    const auto has_more = [&] { return builder_.CreateICmpULT(read(iteration), read(limit)); };
    emit_if(builder_.CreateAnd(builder_.CreateICmpULT(share.begin, share.end), has_more()), [&] {
      emit_repeat("gather.iteration", share.is_rare, [&]() -> Value* {
        Value* step = read(iteration);
        SmallVector<AllocaInst*> totals;
        for (const CallInst* sum : gather_.sums)
          totals.push_back(variable(Constant::getNullValue(sum->getArgOperand(1)->getType()), "total"));
        emit_members(share, *step, *limit, totals);
        for (const auto [sum, total] : zip_equal(gather_.sums, totals)) emit_last_sum(*sum, *read(total), *step);
        builder_.CreateStore(builder_.CreateNUWAdd(step, builder_.CreateZExt(share.stride, wide)), iteration);
        return has_more();
      });
    });
  }

  /// The address may be invalid if no member had a term.
  void emit_last_sum(const CallInst& sum, Value& total, Value& step) {
    emit_if(builder_.CreateFCmpUNE(&total, Constant::getNullValue(total.getType())), [&] {
      Borrowed own{place_, {{loop_.getCanonicalInductionVariable(), &step}}};
      set_contention(
          *emit(builder_, Operation::add_shared, builder_.getVoidTy(), {borrow(*sum.getArgOperand(0), own), &total}),
          Contention::grid);
    });
  }

  /// Returns the size of the entries of a square tile of which the lanes of a warp would read one column, or else zero.
  [[nodiscard]] std::uint64_t column_entry(const Share& share) const {
    constexpr Axes both = 1 | Formulas::of_counter;
    Formulas formulas(loop_, library_);
    const auto* size = dyn_cast<ConstantInt>(share.end);
    const auto* column = find_if(gather_.slice, [&](const Instruction* load) {
      return isa<LoadInst>(load) && (formulas.axes_of(*load->getOperand(0)).value_or(0) & both) == both;
    });
    if (gather_.group != 1 || column == gather_.slice.end() || !size || !size->getValue().isPowerOf2()) return 0;
    const std::uint64_t entry = PowerOf2Ceil(function_.getDataLayout().getTypeAllocSize((*column)->getType()));
    return entry <= widest_load && entry * size->getZExtValue() >= widest_load ? entry : 0;
  }

  /// The entries of a column share few banks. So there each lane starts at another member, and takes the members in
  /// runs that one load can read.
  void emit_members(const Share& share, Value& step, AllocaInst& limit, ArrayRef<AllocaInst*> totals) {
    constexpr std::uint64_t all_banks = 128;
    const std::uint64_t entry = column_entry(share);
    const unsigned run = entry == 0 ? 1 : widest_load / entry;
    AllocaInst* turn = variable(share.begin, "turn");
    emit_repeat("gather.member", share.is_rare, [&]() -> Value* {
      Value* first = read(turn);
      if (entry != 0) {
        const std::uint64_t rows = divideCeil(all_banks, entry * cast<ConstantInt>(share.end)->getZExtValue());
        Value* shift = builder_.CreateMul(builder_.CreateUDiv(place_, builder_.getInt32(rows)), builder_.getInt32(run));
        first = builder_.CreateURem(builder_.CreateAdd(first, shift), share.end);
      }
      Value* rank = call("rank_of_member", {first, share.distance});
      for (const unsigned within : seq(run)) {
        Borrowed borrowed{builder_.CreateNUWAdd(first, builder_.getInt32(within)),
                          {{loop_.getCanonicalInductionVariable(), &step}}};
        records_.read(*rank, within, run, borrowed.values, builder_);
        Value* takes_part = builder_.getTrue();
        if (!plan_.is_uniform) {
          Value* count = borrowed.values[plan_.count];
          builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umax, read(&limit), count), &limit);
          takes_part = builder_.CreateICmpULT(&step, count);
        }
        emit_if(takes_part, [&] { emit_term(borrowed, totals); });
      }
      builder_.CreateStore(builder_.CreateNUWAdd(read(turn), builder_.getInt32(run)), turn);
      return builder_.CreateICmpULT(read(turn), share.end);
    });
  }

  /// Copies one iteration of the loop, with only the slice and the branches.
  void emit_term(Borrowed& borrowed, ArrayRef<AllocaInst*> totals) {
    SmallVector<Instruction*> copies;
    const auto is_copied = [&](Instruction& instruction) {
      return gather_.slice.contains(&instruction) ||
             (instruction.isTerminator() && instruction.getParent() != loop_.getLoopLatch());
    };
    for (BasicBlock* block : loop_.blocks()) {
      borrowed.values[block] = create_block(block->getName() + ".term");
      for (Instruction& instruction : *block)
        if (is_copied(instruction) || is_contained(gather_.sums, &instruction))
          for (Value* operand : drop_begin(instruction.operand_values(), is_copied(instruction) ? 0 : 1))
            if (isa<Instruction>(operand) && !loop_.contains(cast<Instruction>(operand))) borrow(*operand, borrowed);
    }
    const auto copy_of = [&](const BasicBlock* block) { return cast<BasicBlock>(borrowed.values[block]); };
    builder_.CreateBr(copy_of(loop_.getHeader()));
    for (BasicBlock* block : loop_.blocks()) {
      builder_.SetInsertPoint(copy_of(block));
      for (Instruction& instruction : *block)
        if (const auto* sum = find(gather_.sums, &instruction); sum != gather_.sums.end()) {
          AllocaInst* total = totals[sum - gather_.sums.begin()];
          Value* added = adjoint_sum(read(total), (*sum)->getArgOperand(1), builder_);
          builder_.CreateStore(added, total);
          copies.push_back(cast<Instruction>(added));
        } else if (const auto axis = coordinate_of(instruction); axis && is_copied(instruction)) {
          borrow(instruction, borrowed);
        } else if (is_copied(instruction)) {
          borrowed.values[&instruction] = copies.emplace_back(builder_.Insert(instruction.clone()));
        }
    }
    for (Instruction* copy : copies) {
      for (Use& operand : copy->operands()) operand.set(lookup_or(borrowed.values, operand, operand));
      if (auto* phi = dyn_cast<PHINode>(copy))
        for (const unsigned index : seq(phi->getNumIncomingValues()))
          phi->setIncomingBlock(index, copy_of(phi->getIncomingBlock(index)));
    }
    builder_.SetInsertPoint(copy_of(loop_.getLoopLatch()));
  }

  const Plan& plan_;
  const Gather& gather_;
  const Loop& loop_;
  const Records& records_;
  std::uint64_t widest_;
  const Library& library_;
  Function& function_;
  IRBuilderBase& builder_;
  Value* place_ = nullptr;
};

void gather_before_barrier(const Plan& plan, Records& records, std::uint64_t widest, SharedMemory& shared,
                           const Library& library) {
  IRBuilder<> builder(plan.barrier);
  builder.SetCurrentDebugLocation(plan.gathers.front().sums.front()->getDebugLoc());
  constexpr Axes all = 7;
  Value* array = shared.take_for_each_thread(records.bytes(), builder);
  records.write(*array, *builder.CreateCall(library.support("place_in_group"), builder.getInt32(all)),
                *plan.loop->getLoopPreheader()->getTerminator(), builder);
  builder.CreateCall(library.support("aligned_barrier"));
  BasicBlock* first = plan.barrier->getParent();
  BasicBlock* rest = first->splitBasicBlock(plan.barrier, "gathered");
  first->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(first);
  for (const Gather& gather : plan.gathers) {
    Gatherer(plan, gather, records, widest, library, builder).run();
    for (CallInst* sum : gather.sums) sum->eraseFromParent();
  }
  builder.CreateBr(rest);
}

}  // namespace

void gather_sums(Function& reverse, Remarks* remarks, Axes read, std::uint64_t widest, bool is_tape_on_stack,
                 SharedMemory& shared, const Library& library) {
  ControlFlow flow(reverse);
  std::vector<Plan> plans;
  for (const TileLoop& found : find_tile_loops(flow, read, is_tape_on_stack, library))
    plans.push_back(plan_of(found, flow, library));
  std::uint64_t bytes = 0;
  for (const Plan& plan : plans) {
    Records records(plan.inputs.getArrayRef(), reverse.getDataLayout());
    if (bytes + records.bytes() > largest_record) continue;
    bytes += records.bytes();
    for (const Gather& gather : plan.gathers)
      for (const CallInst* sum : gather.sums)
        if (remarks) remarks->add(*sum, "gathers these sums after the loop instead, with one atomic for each entry");
    gather_before_barrier(plan, records, widest, shared, library);
  }
}

}  // namespace ebb::compiler
