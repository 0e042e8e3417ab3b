/* A small library in C that integrates an ordinary differential equation. It knows nothing of Ebb. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Advances y' = slope(y, context) by `duration`, with the classical Runge-Kutta method. */
double integrate(double (*slope)(double y, const void* context), const void* context, double y, double duration);

#ifdef __cplusplus
}
#endif
