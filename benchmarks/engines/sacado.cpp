// Sacado's reverse mode, Rad.
#include <Sacado_trad.hpp>

#include EBB_WORKLOAD

#include "../measure.hpp"

/// Rad's own default is no value at all, where the workloads expect zero.
struct Variable : Sacado::Rad::ADvar<double> {
  template <class Source = double>
  Variable(const Source& source = 0) : Sacado::Rad::ADvar<double>(source) {}
  using Sacado::Rad::ADvar<double>::operator=;
};

int main(int argc, char** argv) {
  return measure_gradient(argc, argv, [](const Vector& x, const Data& data, double* dx) {
    const std::vector<Variable> inputs(x.begin(), x.end());
    Variable result = loss(inputs.data(), data);
    Variable::Outvar_Gradcomp(result);
    for (std::size_t i = 0; i < x.size(); ++i) dx[i] += inputs[i].adj();
    return result.val();
  });
}
