#include <ebb/ebb.hpp>

double table_lookup(double x);

struct Law {
  EBB_DIFFERENTIABLE virtual double energy(double strain) const = 0;
};
struct Tabulated : Law {
  double energy(double strain) const override;
};
double Tabulated::energy(double strain) const {
  return table_lookup(strain);  // error: cannot differentiate the call to 'table_lookup(double)'
}
// also: 'Tabulated::energy' must export its derivatives

EBB_FORWARD_DIFFERENTIABLE double forward_only(double x);
double uses_forward_only(double x) {
  return forward_only(x) * x;  // error: in reverse mode: it is marked for the other mode only
}

double external(double x);
struct ForwardRule {
  static ebb::ValueAndTangent<double> jvp(double x, const double* dx) { return {external(x), *dx}; }
};
EBB_RULE(external, ForwardRule);
double uses_rule(double x) {
  return external(x) * x;  // error: its rule is for the other mode
}
// also: give the rule a function 'primal' that fits it

auto first = ebb::gradient(uses_forward_only);
auto second = ebb::gradient(uses_rule);
