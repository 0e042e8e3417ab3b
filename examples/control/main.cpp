// Optimal control with Ipopt: swings a pendulum upright with the least effort, using a motor too weak to lift it.
//
// The unknowns are the state and the torque at each time, and the equations of motion are the constraints.
#include <cstdio>
#include <ebb/ipopt.hpp>

namespace {

constexpr int steps = 400;
constexpr double duration = 12;
constexpr double step = duration / steps;
constexpr double most_torque = 0.6;  // holding the pendulum level would take 1

enum Unknown : std::uint8_t { angle, speed, torque, per_time };

double acceleration(const double* now) { return now[torque] - std::sin(now[angle]) - (0.05 * now[speed]); }

double effort(const double* x) {
  double sum = 0;
  for (int i = 0; i <= steps; ++i) sum += step * std::pow(x[(per_time * i) + torque], 2);
  return sum;
}

/// The trapezoidal rule.
void defects(const double* x, double* y) {
  for (int i = 0; i < steps; ++i) {
    const double* now = x + (per_time * i);
    const double* next = now + per_time;
    y[2 * i] = next[angle] - now[angle] - (step * (now[speed] + next[speed]) / 2);
    y[(2 * i) + 1] = next[speed] - now[speed] - (step * (acceleration(now) + acceleration(next)) / 2);
  }
}

}  // namespace

int main() {
  std::vector<double> start(per_time * (steps + 1));
  for (int i = 0; i <= steps; ++i) start[(per_time * i) + angle] = M_PI * i / steps;
  const Ipopt::SmartPtr<ebb::ipopt::Problem> problem =
      new ebb::ipopt::Problem(start, ebb::ipopt::objective(effort), ebb::ipopt::constraints(defects, 2 * steps));
  for (int i = 0; i <= steps; ++i) {
    problem->lower[(per_time * i) + torque] = -most_torque;
    problem->upper[(per_time * i) + torque] = most_torque;
  }
  for (const int time : {0, per_time * steps})
    for (const int i : {time + angle, time + speed}) problem->lower[i] = problem->upper[i] = start[i];

  const Ipopt::SmartPtr<Ipopt::IpoptApplication> ipopt = IpoptApplicationFactory();
  ipopt->Options()->SetIntegerValue("print_level", 3);
  ipopt->Initialize();
  const bool is_solved = problem->solve(*ipopt) == Ipopt::Solve_Succeeded;

  std::printf("\n time   angle  torque\n");
  for (int i = 0; i <= steps; i += steps / 16)
    std::printf("%5.2f %7.3f %7.3f\n", i * step, problem->x[(per_time * i) + angle],
                problem->x[(per_time * i) + torque]);
  return is_solved ? 0 : 1;
}
