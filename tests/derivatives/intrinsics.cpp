// SIMD code that is written by hand.
#include <immintrin.h>

#include "../support/check.hpp"

double sse(const double* x, int n) {
  __m128d sum = _mm_setzero_pd();
  for (int i = 0; i + 2 <= n; i += 2) {
    const __m128d value = _mm_sub_pd(_mm_loadu_pd(x + i), _mm_set1_pd(0.8));
    const __m128d size = _mm_andnot_pd(_mm_set1_pd(-0.0), value);
    const __m128d is_positive = _mm_cmpgt_pd(value, _mm_setzero_pd());
    const __m128d chosen =
        _mm_or_pd(_mm_and_pd(is_positive, _mm_sqrt_pd(size)), _mm_andnot_pd(is_positive, _mm_mul_pd(value, value)));
    sum = _mm_add_pd(_mm_shuffle_pd(sum, sum, 1), _mm_max_pd(chosen, _mm_div_sd(size, _mm_load_sd(x))));
  }
  return _mm_cvtsd_f64(_mm_mul_sd(sum, _mm_unpackhi_pd(sum, sum)));
}

double single_precision(const double* x, int) {
  __m128 rows[4];
  for (int i = 0; i < 4; ++i)
    rows[i] = _mm_movelh_ps(_mm_cvtpd_ps(_mm_loadu_pd(x + i)), _mm_cvtpd_ps(_mm_loadu_pd(x + (2 * i) + 4)));
  _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
  const __m128 mixed = _mm_mul_ps(_mm_min_ps(rows[0], rows[3]), _mm_xor_ps(rows[2], _mm_set1_ps(-0.0F)));
  return _mm_cvtss_f32(_mm_add_ss(mixed, _mm_movehl_ps(mixed, mixed)));
}

using Couple = double __attribute__((vector_size(16)));

double vector_extensions(const double* x, int n) {
  Couple state = {x[0], x[1]};
  for (int i = 2; i < n; ++i) {
    state = __builtin_shufflevector(state, state, 1, 0) * x[i] + (state > 1 ? state / 2 : state);
    state[i % 2] *= x[0];
  }
  return state[0] * state[1];
}

#if defined(__AVX2__) && defined(__FMA__)
double avx(const double* x, int n) {
  __m256d sum = _mm256_broadcast_sd(x);
  for (int i = 0; i + 4 <= n; i += 4) {
    const __m256d value = _mm256_loadu_pd(x + i);
    const __m256d gathered = _mm256_i32gather_pd(x, _mm_set_epi32(i, 3, 0, 11), 8);
    const __m256d chosen = _mm256_blendv_pd(value, gathered, _mm256_cmp_pd(value, _mm256_set1_pd(1), _CMP_LT_OQ));
    sum = _mm256_fmadd_pd(_mm256_permute4x64_pd(chosen, 0x1b), _mm256_addsub_pd(value, gathered), sum);
  }
  const __m256i tail = _mm256_set_epi64x(0, -1, -1, -1);
  double stored[4] = {};
  _mm256_maskstore_pd(stored, tail, _mm256_mul_pd(_mm256_hadd_pd(sum, sum), _mm256_maskload_pd(x + n - 3, tail)));
  return stored[0] + (stored[1] * stored[2]) + stored[3];
}
#endif

#ifdef __AVX512F__
double avx512(const double* x, int n) {
  const __m512d first = _mm512_loadu_pd(x);
  const __m512d rest = _mm512_maskz_loadu_pd((1 << (n - 8)) - 1, x + 8);
  const __mmask8 is_large = _mm512_cmp_pd_mask(first, _mm512_set1_pd(1), _CMP_GT_OQ);
  const __m512d mixed = _mm512_mask_mul_pd(_mm512_sqrt_pd(first), is_large, first, _mm512_max_pd(first, rest));
  return _mm512_reduce_add_pd(_mm512_fmadd_pd(mixed, _mm512_abs_pd(rest), mixed));
}

// The upper lane is the first operand's, although the second's is larger.
double scalar_with_rounding(const double* x, int /*n*/) {
  const __m128d pair = _mm_max_round_sd(_mm_loadu_pd(x + 2), _mm_loadu_pd(x), _MM_FROUND_NO_EXC);
  return pair[0] * pair[1];
}
#endif

int main() {
  CHECK_MODES(sse);
  CHECK_MODES_IN_FLOAT(single_precision);
  CHECK_MODES(vector_extensions);
#if defined(__AVX2__) && defined(__FMA__)
  CHECK_MODES(avx);
#endif
#ifdef __AVX512F__
  CHECK_MODES(avx512);
  CHECK_MODES(scalar_with_rounding);
#endif
  return check::failures;
}
