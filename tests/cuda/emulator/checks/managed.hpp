// Arrays that both the host and a kernel can use.
#pragma once

#include <cuda_runtime.h>

/// It lasts until the program ends. Element `i` is `value(i)`.
template <class T, class Value>
T* managed(int count, const Value& value) {
  T* array = nullptr;
  cudaMallocManaged(&array, count * sizeof(T));
  for (int i = 0; i < count; ++i) array[i] = value(i);
  return array;
}

template <class T>
T* zeros(int count) {
  return managed<T>(count, [](int) { return T{}; });
}

template <class T>
T* counting(int count) {
  return managed<T>(count, [](int i) { return static_cast<T>(i); });
}

inline bool finished() { return cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess; }
