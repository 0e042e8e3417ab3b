#include "pipeline/supervision.hpp"

#include <llvm/Support/Signals.h>
#include <llvm/Support/TimeProfiler.h>
#include <llvm/Support/thread.h>

#include <condition_variable>
#include <ctime>
#include <mutex>

namespace ebb::compiler {
namespace {

constexpr std::chrono::milliseconds pause(200);

/// Ends the process without unwinding, because LLVM's passes cannot be interrupted and the module is still in use.
[[noreturn]] void give_up(const Request& request, unsigned seconds, llvm::function_ref<void(const Refusal&)> report) {
  report(Refusal{"this derivative is still not made after " + std::to_string(seconds) + " s of processor time",
                 "",
                 "divide long functions into shorter ones, or allow more time with -fplugin-arg-ebb-seconds=N",
                 {},
                 &request});
  llvm::sys::RunInterruptHandlers();  // The handlers remove the unfinished output file.
  std::_Exit(1);
}

}  // namespace

Outcome differentiate_under_watch(Program& program, Options options, llvm::function_ref<void(const Refusal&)> report) {
  std::mutex lock;
  std::condition_variable finished;
  std::optional<Outcome> outcome;
  std::optional<Request> current;
  std::clock_t start = 0;
  options.on_start = [&](const Request& request) {
    const std::lock_guard guard(lock);
    current = request;
    start = std::clock();
  };
  const bool is_traced = llvm::timeTraceProfilerEnabled();
  llvm::thread worker(std::optional(stage_stack_bytes), [&] {
    // Each thread has a profiler of its own, and Clang writes out those that have finished.
    if (is_traced) llvm::timeTraceProfilerInitialize(options.trace_granularity, "ebb");
    Outcome made = differentiate(program, options);
    if (is_traced) llvm::timeTraceProfilerFinishThread();
    const std::lock_guard guard(lock);
    outcome = std::move(made);
    finished.notify_one();
  });
  for (std::unique_lock guard(lock); !finished.wait_for(guard, pause, [&] { return outcome.has_value(); });)
    if (current && (std::clock() - start) / CLOCKS_PER_SEC >= options.seconds)
      give_up(*current, options.seconds, report);
  worker.join();
  return std::move(outcome).value_or(Outcome());
}

}  // namespace ebb::compiler
