// Problems for Ipopt: published optima, its own derivative checker, and patterns that depend on branches.
#include <IpJournalist.hpp>
#include <ebb/ipopt.hpp>
#include <sstream>

#include "../support/expect.hpp"

namespace {

using ebb::ipopt::Problem;
using Held = Ipopt::SmartPtr<Problem>;

struct Solver {
  std::ostringstream log;
  Ipopt::SmartPtr<Ipopt::IpoptApplication> application = new Ipopt::IpoptApplication(false);

  Solver() {
    const Ipopt::SmartPtr<Ipopt::StreamJournal> journal = new Ipopt::StreamJournal("log", Ipopt::J_ITERSUMMARY);
    journal->SetOutputStream(&log);
    application->Jnlst()->AddJournal(GetRawPtr(journal));
    application->Options()->SetNumericValue("tol", 1e-10);
    application->Initialize("");
  }

  bool solves(const Held& problem) { return problem->solve(*application) == Ipopt::Solve_Succeeded; }
  bool has_said(const char* words) const { return log.str().find(words) != std::string::npos; }
};

double hs71_objective(const double* x) { return (x[0] * x[3] * (x[0] + x[1] + x[2])) + x[2]; }

void hs71_constraints(const double* x, double* y) {
  y[0] = x[0] * x[1] * x[2] * x[3];
  for (int i = 0; i < 4; ++i) y[1] += x[i] * x[i];
}

/// Problem 71 of Hock and Schittkowski, "Test Examples for Nonlinear Programming Codes" (1981).
Held hs71() {
  const Held problem =
      new Problem({1, 5, 5, 1}, ebb::ipopt::objective(hs71_objective), ebb::ipopt::constraints(hs71_constraints, 2));
  problem->lower.assign(4, 1);
  problem->upper.assign(4, 5);
  problem->constraint_lower = {25, 40};
  problem->constraint_upper = {HUGE_VAL, 40};
  return problem;
}

void hock_schittkowski() {
  const Held problem = hs71();
  Solver solver;
  solver.application->Options()->SetStringValue("derivative_test", "second-order");
  solver.application->Options()->SetNumericValue("bound_relax_factor", 0);
  check::that(solver.solves(problem), "Ipopt succeeds");
  check::near(problem->value, 17.0140173, "the optimum", 3e-9);
  check::near(problem->x[1], 4.7429996, "its place", 1e-7);
  check::that(solver.has_said("checker for second derivatives") && solver.has_said("No errors detected"),
              "the derivative checker finds nothing");

  problem->lower.pop_back();
  check::throws([&] { solver.solves(problem); }, "must keep the size");
}

void without_constraints() {
  const auto rosenbrock = [](const double* x) {
    return (100 * std::pow(x[1] - (x[0] * x[0]), 2)) + std::pow(1 - x[0], 2);
  };
  const Held problem = new Problem({-1.2, 1}, ebb::ipopt::objective(rosenbrock));
  check::that(Solver().solves(problem), "Ipopt succeeds");
  check::near(problem->x[0], 1, "the minimum", 1e-8);
  check::throws([&] { Problem({0, 0}, ebb::ipopt::objective(rosenbrock)).solve(*Solver().application); }, "SmartPtr");
}

void without_hessian() {
  const Held problem = hs71();
  Solver solver;
  solver.application->Options()->SetStringValue("hessian_approximation", "limited-memory");
  solver.application->Options()->SetNumericValue("tol", 1e-8);
  check::that(solver.solves(problem), "Ipopt succeeds with first derivatives");
  check::near(problem->value, 17.0140173, "the minimum without a Hessian", 1e-7);
  check::that(Solver().solves(problem), "the same problem is then solved with its Hessian");
}

/// Only past x[0] = 2 are the two unknowns coupled.
double coupled_later(const double* x) {
  double sum = std::pow(x[0] - 3, 2) + std::pow(x[1] - 1, 2);
  if (x[0] > 2) sum += std::pow(x[0] - 2, 3) * std::exp(x[1]) / 100;
  return sum;
}

void branches() {
  const Held probed = new Problem({0, 0}, ebb::ipopt::objective(coupled_later));
  check::that(Solver().solves(probed), "probes find the branch");

  const Held unprobed = new Problem({0, 0}, ebb::ipopt::objective(coupled_later));
  unprobed->probes = 0;
  Solver solver;
  check::throws([&] { solver.solves(unprobed); }, "the sparsity pattern grew");
  check::that(solver.has_said("the sparsity pattern grew"), "Ipopt prints the error");
  check::that(solver.solves(unprobed), "the second solve succeeds");
  check::near(unprobed->value, probed->value, "the same optimum", 1e-9);

  const Held told = new Problem({0, 0}, ebb::ipopt::objective(coupled_later));
  told->probes = 0;
  told->add_pattern_at(std::vector<double>{3, 0}.data());
  check::that(Solver().solves(told), "a given point shows the branch");
}

void exceptions() {
  const auto limited = [](const double* x) {
    if (x[0] > 1) throw ebb::Error("outside the table");
    return std::pow(x[0] - 5, 2);
  };
  const Held problem = new Problem({0}, ebb::ipopt::objective(limited));
  check::throws([&] { Solver().solves(problem); }, "outside the table");
}

}  // namespace

int main() {
  hock_schittkowski();
  without_constraints();
  without_hessian();
  branches();
  exceptions();
  return check::failures;
}
