/* the failure is in two initializers, and in no function */
struct ring { struct ring *next; u32 weight; };
extern struct ring ring_tail;
struct ring ring_head = {&ring_tail, 3}, ring_tail = {&ring_head, 5};
#define TRIG_VM(m,line,sum,acc,row) sum += ring_head.next->weight;
