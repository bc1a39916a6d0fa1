// LLVM 19 opt -O2: constraint-elimination
/* The pass multiplies the coefficients of these lines, and overflows where the program does not. */
struct scale { int gain, level, drift; } scale = {1, 0, 0};
enum { FULL = 6000010 };

static int line(int slope, int x, int offset) { return slope * x + offset; }

int miscompiled(void) {
  scale.level = line(-FULL - 1, scale.gain, FULL);
  while (scale.level > FULL)
    scale.level = line(1, scale.gain, FULL);
  scale.drift = line(-FULL, scale.level, -FULL - 1);
  if (line(FULL, scale.drift, 0) >= scale.level)
    return 7;
  return 2;
}
