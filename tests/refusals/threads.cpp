#include <pthread.h>

#include <ebb/ebb.hpp>
#include <functional>
#include <future>
#include <thread>

namespace {

double cancels(double x) {
  double y = 0;
#pragma omp parallel
  {
#pragma omp cancel parallel  // error: this OpenMP construct (__kmpc_cancel)
    y = x * x;
  }
  return y;
}

double shares_private(double x) {
  double y = 0;
#pragma omp parallel
  {
    double own = 0;
#pragma omp single copyprivate(own)
    own = x;  // error: this OpenMP construct (__kmpc_copyprivate)
#pragma omp master
    y = own;
  }
  return y;
}

double detaches(double x) {
  std::promise<double> promise;
  std::thread([&] { promise.set_value(x * x); }).detach();  // error: a detached thread
  return promise.get_future().get();
}

void* square(void* number) {
  *static_cast<double*>(number) *= *static_cast<double*>(number);
  return number;
}

double never_joins(double x) {
  pthread_t thread;
  pthread_create(&thread, nullptr, square, &x);  // error: a thread that the function does not join
  return x;
}

double takes_result(double x) {
  pthread_t thread;
  pthread_create(&thread, nullptr, square, &x);
  void* result = nullptr;
  pthread_join(thread, &result);  // error: the pointer that a thread returns
  return *static_cast<double*>(result);
}

[[noreturn]] void leave(double& number) {
  number *= number;
  pthread_exit(nullptr);  // error: a thread that ends by 'pthread_exit'
}

double exits(double x) {
  std::thread([&] { x > 0 ? leave(x) : void(); }).join();
  return x;
}

thread_local double running_sum = 0;

double keeps_in_thread(double x) {
  double y = 0;
  const auto add = [&] {
    y += running_sum += x;  // error: a thread_local variable in a function that starts threads
  };
  std::thread(add).join();
  return y;
}

double question;
double reply;
std::thread server;

double joins_another(double x) {
  question = x;
  server.join();  // error: a thread that the function did not start
  return reply;
}

std::function<void()> job_of_server;

double asks_server(double x) {
  std::promise<double> promise;
  job_of_server = [&] { promise.set_value(x * x); };
  return promise.get_future().get();  // error: a thread that the function did not start
}

}  // namespace

int main() {
  ebb::gradient(cancels);
  ebb::gradient(shares_private);
  ebb::gradient(detaches);
  ebb::gradient(never_joins);
  ebb::gradient(takes_result);
  ebb::gradient(exits);
  ebb::gradient(keeps_in_thread);
  ebb::gradient(joins_another);
  ebb::gradient(asks_server);
}
// also: docs/openmp.md
