// An interface whose definitions its callers never see.
#pragma once

#include <ebb/differentiable.hpp>
#include <vector>

struct Law {
  virtual ~Law() = default;
  EBB_DIFFERENTIABLE virtual double energy(const std::vector<double>& strain) const = 0;
};

extern "C" Law* make_law();

EBB_DIFFERENTIABLE void relax(double* strain, int n, double rate);
EBB_FORWARD_DIFFERENTIABLE double forward_only(double x);
EBB_REVERSE_DIFFERENTIABLE double reverse_only(double x);

struct Bond {
  virtual ~Bond() = default;
  EBB_TWICE_DIFFERENTIABLE virtual double energy(double a, double b) const = 0;
};

Bond* make_bond();

EBB_TWICE_DIFFERENTIABLE void smooth(double* x, int n);
