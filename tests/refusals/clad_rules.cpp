// A custom derivative or a mark that Ebb cannot honour is never passed over.
#include <clad/Differentiator/Differentiator.h>

double f(double x, double y);
double& larger(double& a, double& b);
void scale(double* x);

struct Shape {
  explicit Shape(double size);
  virtual double area(double x) const;
};

namespace clad::custom_derivatives {

void g_pullback(double, double, double*);                  // error: no function is named 'g'
void f_pullback(double, double, double*, double*);         // error: it fits no function named 'f'
void f_pullback(float, float, float, double*, double*);    // error: it fits no function named 'f'
double f_pushforward(double, double, double, double);      // error: it fits no function named 'f'
double f_darg0(double);                                    // error: in the place of a whole derivative
void larger_pullback(double&, double&, double*, double*);  // error: returns a pointer or a reference
void scale_reverse_forw(double*, double*);                 // error: it has no pullback

namespace class_functions {
void constructor_pullback(float, Shape*, float*);                   // error: it fits no constructor
void area_pullback(const Shape*, double, double, Shape*, double*);  // error: is virtual
}  // namespace class_functions

}  // namespace clad::custom_derivatives
// also: for 'f', it must take (double, double, double, double *, double *)

double leaks(double x) {
  CLAD_NONDIFFERENTIABLE double frozen = x;
  const double& alias = frozen;  // error: 'frozen' is marked non_differentiable
  return alias;
}

void request() {
  clad::gradient(leaks);
  clad::differentiate(f, "x");
  clad::estimate_error(f);  // error: cannot use the error model
}

namespace clad {
double getErrorVal(double adjoint, double value, const char* name);  // NOLINT(readability-identifier-naming)
}
