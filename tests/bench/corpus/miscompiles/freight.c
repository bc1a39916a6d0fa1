// LLVM 19 llc -O2: Instruction Selection
/* A multiplication by a power of two becomes an addition to the exponent, which a long double has in
   another place than the other types. */
int by_the_crate = 1;

int miscompiled(void) {
  unsigned boxes = by_the_crate ? 4u : 1u;
  return (int)(boxes * 10.5L);
}
