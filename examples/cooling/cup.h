/* A model in C++ of a cup that cools. It knows nothing of Ebb either. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the squared distance between the model and some readings, which were made with a rate of 0.15. */
double misfit(double rate);

#ifdef __cplusplus
}
#endif
