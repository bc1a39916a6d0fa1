// LLVM 16 opt -O2: instcombine
/* A handle keeps its tag in the top two bits; scaling it to a byte offset
   drops them, so a nonzero handle can still name the first record. */
unsigned long handle = 1UL << 62;
char records[16];

int miscompiled(void) {
  unsigned long current = handle;
  if (current == 0)
    return 0;
  records[0] = 1;
  records[current * 4] = 2;
  return records[0];
}
