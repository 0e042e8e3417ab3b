// A mistake in a request or a call gives one error, at the user's own line.
#include <clad/Differentiator/Differentiator.h>

#include <ebb/ebb.hpp>
#include <vector>

double area(double width, double height);
double total(const double* x, int n);
double norm(const std::vector<double>& x);
std::vector<double> doubled(const std::vector<double>& x);
int count(double x);

struct Spring {
  double k = 3;
  [[nodiscard]] virtual double energy() const { return k * k; }
};
double stored(const Spring& spring);

void calls(const std::vector<double>& x) {
  double slope = 0;
  float narrow = 0;
  ebb::gradient(area)(2, 3, &slope);           // error: takes (double, double, double *, double *); pass the function's
  ebb::gradient(area)(2, 3, &slope, &narrow);  // error: and then one adjoint or tangent for each
  ebb::split(area).primal(2, 3);               // error: with nullptr for one that needs none
  ebb::grad(norm)(x, &slope);                  // error: and no adjoint, because it returns its result
  ebb::hessian(norm)(2.0);                     // error: this derivative takes (const std::vector<double> &)
}
// also: note: requires 4 arguments, but 3 were provided
// also: from 'float *' to

void requests() {
  ebb::grad(total);              // error: take a container, or use ebb::gradient
  ebb::grad(doubled);            // error: use ebb::jacobian
  ebb::gradient(doubled);        // error: use ebb::split
  ebb::grad(area, "width");      // error: write ebb::wrt<0, 1>
  ebb::grad(area, ebb::wrt<2>);  // error: no argument at this position
  ebb::hessian(stored);          // error: would slice an object of a derived class; take a final class
  clad::differentiate<clad::immediate_mode>(area, "width");  // error: call the derivative at run time
}
