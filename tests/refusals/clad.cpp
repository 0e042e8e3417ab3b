#include <clad/Differentiator/Differentiator.h>

struct Body {
  double mass;
  double position[3];
};

double drag(double speed, double density, int steps);
double total(const double* p, Body body);
int count(double x);
void push(double* x);
CLAD_NONDIFFERENTIABLE double table(double x);

void request(int chosen) {
  clad::gradient(drag, "speed, densty");                     // error: did you mean 'density'?
  clad::gradient(drag, "speed density");                     // error: cannot read the input 'speed density'
  clad::gradient(drag, "speed,");                            // error: empty entry
  clad::gradient(drag, "speed, 0");                          // error: more than once
  clad::gradient(drag, 3);                                   // error: no argument at position 3
  clad::gradient(drag, -1);                                  // error: no argument at position -1
  clad::gradient(drag, chosen);                              // error: known at compile time
  clad::hessian(drag, "steps");                              // error: 'steps' is an integer
  clad::gradient(reinterpret_cast<void (*)(float*)>(push));  // error: is cast to a pointer with other parameter types
  clad::differentiate(drag, "speed, density");               // error: exactly one number
  clad::differentiate(drag, "speed[0]");                     // error: cannot be indexed
  clad::differentiate(total, "p");                           // error: is an array, whose length is not known
  clad::differentiate(total, "p[0:1]");                      // error: exactly one number
  clad::differentiate(total, "p[i]");                        // error: cannot read the input 'p[i]'
  clad::differentiate(total, "body");                        // error: not a floating-point number
  clad::differentiate(total, "body.weight");                 // error: has no field 'weight'
  clad::differentiate<clad::opts::vector_mode>(total, "body.mass");  // error: vector mode takes whole parameters
  clad::hessian(total, "p[2:1]");                                    // error: the range in 'p[2:1]' is empty
  clad::hessian(total, "p[0:2], p[2]");                              // error: names 'p[2]' more than once
  clad::hessian(total, "body.position[0:3]");                        // error: lies outside its array
  clad::hessian(count);                                              // error: returns an integer
  clad::hessian(push, "x[0]");                                       // error: returns nothing
  clad::gradient(table);                                             // error: is marked non_differentiable
}
// also: both ends belong to the range
