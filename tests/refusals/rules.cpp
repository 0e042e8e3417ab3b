#include <ebb/ebb.hpp>

double f(double x, double y);
double g(double x);

struct OfOneArgument {
  static ebb::ValueAndTangent<double> jvp(double x, const double* dx) { return {x, *dx}; }
};
struct Another : OfOneArgument {};
struct Empty {};

EBB_RULE(h, OfOneArgument);  // error: this rule matches no function: none is named 'h'
EBB_RULE(f, OfOneArgument);  // error: this rule matches no function: its 'jvp' does not fit 'f'
EBB_RULE(f, Empty);          // error: this rule has neither 'jvp' nor 'primal'
EBB_RULE(g, OfOneArgument);
EBB_RULE(g, Another);  // error: 'g' already has a rule with a 'jvp'
