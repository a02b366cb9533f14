/* The floor: three actions and Bernoulli rewards in one fused loop, with the same generator. */
#include <stdint.h>

static inline uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

static inline double unit(uint64_t bits) { return (double)(int64_t)(bits >> 11) * 0x1p-53; }

void run(double *restrict a, double *restrict b, double *restrict c, double *restrict total,
         const uint64_t *restrict key, long size, long trials, double rate) {
    for (long first = 0; first < size; first += 512) {
        long last = first + 512 < size ? first + 512 : size;
        for (long trial = 1; trial <= trials; trial++) {
            uint64_t choosing = mix(2 * trial), paying = mix(2 * trial + 1);
            for (long i = first; i < last; i++) {
                double u = unit(mix(key[i] + choosing));
                double is_a = u < a[i], is_c = u >= a[i] + b[i], is_b = 1 - is_a - is_c;
                double reward = unit(mix(key[i] + paying)) < 0.8 * is_a + 0.5 * is_b + 0.2 * is_c;
                double step = rate * reward;
                a[i] += step * (is_a - a[i]);
                b[i] += step * (is_b - b[i]);
                c[i] += step * (is_c - c[i]);
                total[i] += reward;
            }
        }
    }
}
