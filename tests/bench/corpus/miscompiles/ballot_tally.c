// LLVM 16 opt -O2: loop-vectorize
/* Each ballot points at its candidate's tally and is filed further along the
   same box once counted. Ballots for one candidate depend on one another. */
int ayes, noes;
int *ballots[16] = {&ayes, &ayes, &noes, &ayes, &ayes, &noes, &ayes, &ayes};
int **ballot_box = ballots;
long cast = 8, archive = 8;

__attribute__((noinline)) int miscompiled(void) {
  int **box = ballot_box;
  long count = cast, filed = archive;
#pragma clang loop vectorize_width(4)
  for (long i = 0; i < count; i++) {
    int *tally = box[i];
    *tally += 1;
    box[filed + i] = tally;
  }
  return ayes;
}
