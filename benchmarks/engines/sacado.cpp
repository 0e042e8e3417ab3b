// Sacado's reverse mode, Rad.
#include <Sacado_trad.hpp>

#include EBB_WORKLOAD

#include "../measure.hpp"

int main(int argc, char** argv) {
  return measure_gradient(argc, argv, [](const Vector& x, const Data& data, double* dx) {
    using Variable = Sacado::Rad::ADvar<double>;
    const std::vector<Variable> inputs(x.begin(), x.end());
    Variable result = loss(inputs.data(), data);
    Variable::Outvar_Gradcomp(result);
    for (std::size_t i = 0; i < x.size(); ++i) dx[i] += inputs[i].adj();
    return result.val();
  });
}
