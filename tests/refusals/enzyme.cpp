// Each `error:` comment gives words of an error on its own line. `also:` gives words of a note.
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): these are Enzyme's names
extern int enzyme_const, enzyme_dup, enzyme_out, enzyme_width;
template <class... Arguments>
double __enzyme_autodiff(Arguments...);
double __enzyme_reverse(...);
void* __enzyme_virtualreverse(void*);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

double first(const double* x, int n) { return x[0] * n; }
double square(double x) { return x * x; }
double front(const std::vector<double>& x) { return x.front(); }
std::vector<double> twice(double x) { return {x, x}; }

#if __has_attribute(ebb_plugin)
[[enzyme::inactive]] double rate;                                    // error: only a function or an integer
__attribute__((enzyme_function_like("sin"))) double wave(double x);  // error: the derivative of another
#endif

void requests(double (*chosen)(double), double* x, double* dx, const std::vector<double>& all) {
  __enzyme_autodiff(chosen, 1.0);                            // error: cannot tell which function
  __enzyme_autodiff(first, x, 3);                            // error: passes no shadow for argument 1 of 'first'
  __enzyme_autodiff(first, x, dx);                           // error: does not pass argument 2
  __enzyme_autodiff(first, x, dx, dx, 3);                    // error: wrong type for argument 2
  __enzyme_autodiff(first, x, dx, enzyme_dup, 3, 0);         // error: is an integer
  __enzyme_autodiff(first, enzyme_out, x, 3);                // error: cannot be returned
  __enzyme_autodiff(square, 1.0, 1.0);                       // error: has more arguments than 'square'
  __enzyme_autodiff(square, enzyme_dup, 1.0, 0.0);           // error: is a copy
  __enzyme_autodiff(front, all, all);                        // error: is a copy
  __enzyme_autodiff(square, enzyme_width, 2, 1.0);           // error: does not know the marker enzyme_width
  __enzyme_autodiff(twice, 1.0);                             // error: cannot give the result of 'twice'
  __enzyme_reverse(square, 1.0, x);                          // error: lacks its tape
  __enzyme_virtualreverse(reinterpret_cast<void*>(square));  // error: does not have __enzyme_virtualreverse
}
// also: pass the shadow's address
