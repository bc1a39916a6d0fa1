/* Plans deliveries on a random road map. One of its figures comes from miscompiled(). */
int printf(const char *, ...);
void *calloc(unsigned long, unsigned long);
void free(void *);
int miscompiled(void);

enum { TOWNS = 12, PARCELS = 20, FAR = 1 << 20 };
struct road { int to, length; struct road *next; };
struct parcel { int town, weight, worth; };
static struct road *roads[TOWNS];
static struct parcel parcels[PARCELS];
static int distance[TOWNS], heap[4 * TOWNS * TOWNS], heap_size, leader[TOWNS];
static unsigned state = 2463534242u;

static int draw(int bound) {
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return (int)(state % (unsigned)bound);
}

static void add_road(int from, int to, int length) {
  struct road *road = calloc(1, sizeof *road);
  road->to = to;
  road->length = length;
  road->next = roads[from];
  roads[from] = road;
}

static void make_map(void) {
  for (int town = 0; town < TOWNS; ++town)
    for (int i = 0; i < 2; ++i) {
      int other = i == 0 ? (town + 1) % TOWNS : draw(TOWNS), length = 5 + draw(40);
      add_road(town, other, length);
      add_road(other, town, length);
    }
  for (int i = 0; i < PARCELS; ++i)
    parcels[i] = (struct parcel){draw(TOWNS), 1 + draw(9), 10 + draw(90)};
}

static void push(int key) {
  int at = heap_size++;
  for (; at > 0 && heap[(at - 1) / 2] > key; at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = key;
}

static int pop(void) {
  int least = heap[0], key = heap[--heap_size], at = 0;
  for (int child = 1; child < heap_size; at = child, child = 2 * at + 1) {
    if (child + 1 < heap_size && heap[child + 1] < heap[child])
      ++child;
    if (key <= heap[child])
      break;
    heap[at] = heap[child];
  }
  heap[at] = key;
  return least;
}

static void find_distances(int depot) {
  for (int town = 0; town < TOWNS; ++town)
    distance[town] = town == depot ? 0 : FAR;
  for (push(depot); heap_size > 0;) {
    int key = pop(), town = key % TOWNS;
    if (key / TOWNS > distance[town])
      continue;
    for (struct road *road = roads[town]; road; road = road->next)
      if (distance[town] + road->length < distance[road->to]) {
        distance[road->to] = distance[town] + road->length;
        push(distance[road->to] * TOWNS + road->to);
      }
  }
}

static int leader_of(int town) {
  return leader[town] == town ? town : (leader[town] = leader_of(leader[town]));
}

static int regions(int longest) {
  int count = TOWNS;
  for (int town = 0; town < TOWNS; ++town)
    leader[town] = town;
  for (int town = 0; town < TOWNS; ++town)
    for (struct road *road = roads[town]; road; road = road->next) {
      int ours = leader_of(town), theirs = leader_of(road->to);
      if (road->length <= longest && ours != theirs) {
        leader[ours] = theirs;
        --count;
      }
    }
  return count;
}

static int best_load(int capacity) {
  int best[32] = {0};
  for (int i = 0; i < PARCELS; ++i)
    for (int room = capacity; room >= parcels[i].weight; --room) {
      int with = best[room - parcels[i].weight] + parcels[i].worth - distance[parcels[i].town] / 8;
      if (with > best[room])
        best[room] = with;
    }
  return best[capacity];
}

static void sort_by_distance(void) {
  for (int gap = PARCELS / 2; gap > 0; gap /= 2)
    for (int i = gap; i < PARCELS; ++i)
      for (int at = i; at >= gap && distance[parcels[at - gap].town] > distance[parcels[at].town]; at -= gap) {
        struct parcel moved = parcels[at];
        parcels[at] = parcels[at - gap];
        parcels[at - gap] = moved;
      }
}

static unsigned label_of(const struct parcel *parcel) {
  unsigned sum = 0xffffu;
  int fields[3] = {parcel->town, parcel->weight, parcel->worth};
  for (int i = 0; i < 3; ++i) {
    sum ^= (unsigned)fields[i];
    for (int bit = 0; bit < 8; ++bit)
      sum = sum & 1 ? (sum >> 1) ^ 0xa001u : sum >> 1;
  }
  return sum;
}

static int fee(const struct parcel *parcel) {
  switch (parcel->weight / 3) {
  case 0: return 4;
  case 1: return 6 + distance[parcel->town] / 20;
  case 2: return 9 + distance[parcel->town] / 10;
  default: return parcel->worth / 4;
  }
}

static void free_map(void) {
  for (int town = 0; town < TOWNS; ++town)
    while (roads[town]) {
      struct road *road = roads[town];
      roads[town] = road->next;
      free(road);
    }
}

int main(void) {
  make_map();
  find_distances(3);
  sort_by_distance();
  int fees = miscompiled();
  unsigned labels = 0;
  for (int i = 0; i < PARCELS; ++i) {
    fees += fee(&parcels[i]);
    labels = labels * 31 + label_of(&parcels[i]);
  }
  printf("%d regions, load %d\n", regions(20), best_load(25));
  printf("fees %d, labels %08x\n", fees, labels);
  free_map();
  return 0;
}
