/* Another compiler builds this file. */
double closed_cube(double x) { return x * x * x; }
double closed_dot(const double* numbers, int count) { return numbers[0] * numbers[count - 1]; }
double closed_noise(double x) { return x > 0 ? 10 : 20; }
