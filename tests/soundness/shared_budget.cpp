// flags: -O2 -pthread
// flags: -O1 -pthread -fsanitize=thread
// The calls of a process share one budget, and snapshots that it cannot hold may go to a folder.
#include <filesystem>
#include <thread>
#include <vector>

#include "../support/check.hpp"

namespace {

using Vector = std::vector<double>;

constexpr std::size_t mebibyte = 1 << 20;

double march(double x, int cells, int steps) {
  Vector u(cells, x);
  for (int step = 0; step < steps; ++step)
    for (int i = 1; i < cells; ++i) u[i] += 1e-4 * u[i - 1] / (1 + (u[i] * u[i]));
  return u.back();
}

/// Its state is large, but each step reads little of it.
double march_beside_history(double x, int cells, int steps) {
  std::vector<int> visits(cells);
  double u = x;
  for (int step = 0; step < steps || u < 0; ++step) {
    for (int i = 0; i < cells; ++i) visits[i] += (i + step) % 3;
    for (int i = 0; i < 20000; ++i) u += 1e-9 * std::sin(u * visits[i * 37 % cells]);
  }
  return u;
}

double slope(int cells, int steps) {
  double dx = 0;
  ebb::gradient(march)(0.5, cells, steps, &dx, nullptr, nullptr);
  return dx;
}

void threads_share_the_budget() {
  constexpr int threads = 8;
  const double expected = slope(200, 8000);
  check::that(ebb::release_memory() > 8 * mebibyte, "one whole tape is large");
  const std::size_t usual = ebb::process_memory_limit(16 * mebibyte);
  check::that(usual > ebb::memory_limit() && ebb::process_memory_limit() == 16 * mebibyte, "setting the limit");
  std::vector<std::thread> all;
  Vector slopes(threads);
  all.reserve(threads);
  for (double& result : slopes) all.emplace_back([&result] { result = slope(200, 8000); });
  for (std::thread& thread : all) thread.join();
  for (const double result : slopes) check::near(result, expected, "the slope of one of eight threads");
  slope(200, 8000);
  check::that(ebb::release_memory() < 4 * mebibyte, "a loop leaves room for others");
  ebb::process_memory_limit(usual);
}

void contexts_count() {
  double dx = 0;
  const auto record = [&] { return ebb::split(march).primal(0.5, 200, 1000, &dx, nullptr, nullptr).context; };
  const std::size_t usual = ebb::process_memory_limit(record().bytes() * 5 / 2);
  auto first = record();
  {
    const auto second = record();
    check::throws(record, "raise that with ebb::process_memory_limit");
    first.propagate(1);
    check::near(slope(200, 1000), dx, "a loop fits in what two contexts leave");
  }
  record().propagate(1);
  check::near(dx, 2 * slope(200, 1000), "a context that has ended takes no room");
  ebb::process_memory_limit(usual);
}

void snapshots_go_to_a_folder() {
  const auto slope = [] {
    double dx = 0;
    ebb::gradient(march_beside_history)(0.5, 1 << 20, 40, &dx, nullptr, nullptr);
    return dx;
  };
  const double expected = slope();
  const std::size_t usual = ebb::memory_limit(3 * mebibyte);
  check::throws(slope, "raise it with ebb::memory_limit");

  std::string name = std::filesystem::temp_directory_path() / "snapshots of é XXXXXX";
  const std::filesystem::path folder = mkdtemp(name.data());
  check::throws([&] { ebb::snapshot_folder(folder / "missing"); }, "No such file or directory");
  check::that(ebb::snapshot_folder(folder).empty(), "there is no folder at first");
  check::near(slope(), expected, "with snapshots in a folder");
  check::that(std::filesystem::is_empty(folder), "no file is left");
  std::filesystem::remove(folder);
  check::throws(slope, "cannot write snapshots");
  check::that(ebb::snapshot_folder("") == folder, "the previous folder");
  ebb::memory_limit(usual);
}

}  // namespace

int main() {
  threads_share_the_budget();
  contexts_count();
  snapshots_go_to_a_folder();
  return check::failures;
}
