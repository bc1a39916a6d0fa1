// LLVM 19 opt -O2: loop-vectorize
/* Two running summaries are published to one place; the later store wins. */
int samples[64] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
int sample_count = 64;
int latest;
int *display = &latest;

__attribute__((noinline)) int miscompiled(void) {
  int *shown = display;
  int count = sample_count;
  int sum = 0, parity = 0;
  for (int i = 0; i < count; i++) {
    sum += samples[i];
    *shown = sum;
    parity ^= samples[i];
    *shown = parity;
  }
  return sum * 1000 + latest;
}
