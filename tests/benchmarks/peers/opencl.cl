// The workloads in OpenCL C. `name_2` and so on are other ways to write `name`; the fastest competes.
// Ids stay 64 bits wide, so that the vectorisers need not fear their wrapping.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define TILE_SIDE 16
#define SCAN_LENGTH 256
#define BIN_COUNT 256

#define IN(type) global const type* restrict
#define OUT(type) global type* restrict

kernel void saxpy(float a, IN(float) x, OUT(float) y, int n) {
  const long i = get_global_id(0);
  if (i < n) y[i] += a * x[i];
}

kernel void grey(IN(uchar) rgb, OUT(uchar) out, int n) {
  const long i = get_global_id(0);
  if (i < n) out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

kernel void jacobi(IN(double) in, OUT(double) out, int width, int height) {
  const long x = get_global_id(0), y = get_global_id(1), i = y * width + x;
  if (x >= width || y >= height) return;
  const bool is_border = x == 0 || y == 0 || x == width - 1 || y == height - 1;
  out[i] = is_border ? in[i] : 0.25 * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}

kernel void blur(IN(float) in, IN(float) weights, OUT(float) out, int radius, int width, int height) {
  const long x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    global const float* row = in + clamp(y + dy, 0L, height - 1L) * width;
    for (int dx = -radius; dx <= radius; ++dx) sum += *weights++ * row[clamp((int)x + dx, 0, width - 1)];
  }
  out[y * width + x] = sum;
}

kernel void mandelbrot(OUT(int) out, int limit, int width, int height) {
  const long x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  const float real = -2.0f + (int)x * (3.0f / width), imag = -1.25f + (int)y * (2.5f / height);
  float a = 0, b = 0;
  int steps = 0;
  for (; steps < limit && a * a + b * b <= 4; ++steps) {
    const float next = a * a - b * b + real;
    b = 2 * a * b + imag;
    a = next;
  }
  out[y * width + x] = steps;
}

static float normal_cdf(float x) {
  const float t = 1 / (1 + 0.2316419f * fabs(x));
  const float series =
      t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.8212560f + t * 1.3302744f))));
  const float tail = 0.39894228f * exp(-0.5f * x * x) * series;
  return x > 0 ? 1 - tail : tail;
}

kernel void black_scholes(IN(float) spot, IN(float) strike, IN(float) years, OUT(float) call, float rate,
                          float volatility, int n) {
  const long i = get_global_id(0);
  if (i >= n) return;
  const float spread = volatility * sqrt(years[i]);
  const float d = (log(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
  call[i] = spot[i] * normal_cdf(d) - strike[i] * exp(-rate * years[i]) * normal_cdf(d - spread);
}

kernel void matmul(IN(float) a, IN(float) b, OUT(float) c, int n) {
  const long x = get_global_id(0), y = get_global_id(1);
  if (x >= n || y >= n) return;
  float sum = 0;
  for (long k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

kernel __attribute__((reqd_work_group_size(TILE_SIDE, TILE_SIDE, 1)))
void tiled_matmul(IN(float) a, IN(float) b, OUT(float) c, int n) {
  local float a_tile[TILE_SIDE][TILE_SIDE], b_tile[TILE_SIDE][TILE_SIDE];
  const long x = get_global_id(0), y = get_global_id(1), lx = get_local_id(0), ly = get_local_id(1);
  float sum = 0;
  for (long start = 0; start < n; start += TILE_SIDE) {
    a_tile[ly][lx] = y < n && start + lx < n ? a[y * n + start + lx] : 0;
    b_tile[ly][lx] = start + ly < n && x < n ? b[(start + ly) * n + x] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < TILE_SIDE; ++k) sum += a_tile[ly][k] * b_tile[k][lx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (x < n && y < n) c[y * n + x] = sum;
}

typedef struct {
  float x, y, z, mass;
} Body;

kernel void nbody(IN(Body) bodies, OUT(float) accelerations, int n) {
  const long i = get_global_id(0);
  if (i >= n) return;
  const Body body = bodies[i];
  float sum_x = 0, sum_y = 0, sum_z = 0;
  for (long j = 0; j < n; ++j) {
    const float x = bodies[j].x - body.x, y = bodies[j].y - body.y, z = bodies[j].z - body.z;
    const float square = x * x + y * y + z * z + 0.01f;
    const float scale = bodies[j].mass / (square * sqrt(square));
    sum_x += x * scale;
    sum_y += y * scale;
    sum_z += z * scale;
  }
  vstore3((float3)(sum_x, sum_y, sum_z), i, accelerations);
}

// On a CPU, a reduction is best left to a few items, each with a stretch of the data and a private result.
// The host launches a few items for each core when it sees this group size.
#define FEW_ITEMS kernel __attribute__((reqd_work_group_size(1, 1, 1)))
static long stretch_begin(long count) { return count * get_global_id(0) / get_global_size(0); }
static long stretch_end(long count) { return count * (get_global_id(0) + 1) / get_global_size(0); }

FEW_ITEMS void dot_product(IN(double) x, IN(double) y, volatile global long* result, int n) {
  double8 sums = 0;
  for (long i = stretch_begin(n / 8); i < stretch_end(n / 8); ++i) sums += vload8(i, x) * vload8(i, y);
  double sum = dot(sums.lo + sums.hi, (double4)1);
  if (get_global_id(0) == 0)
    for (long i = n / 8 * 8; i < n; ++i) sum += x[i] * y[i];
  long seen = *result, expected;
  do {
    expected = seen;
    seen = atom_cmpxchg(result, expected, as_long(as_double(expected) + sum));
  } while (seen != expected);
}

FEW_ITEMS void histogram(IN(uchar) values, volatile global uint* bins, int n) {
  uint counts[BIN_COUNT] = {0};
  for (long i = stretch_begin(n), end = stretch_end(n); i < end; ++i) ++counts[values[i]];
  for (int bin = 0; bin < BIN_COUNT; ++bin) atomic_add(&bins[bin], counts[bin]);
}

kernel void transpose(IN(float) in, OUT(float) out, int width, int height) {
  const long x = get_global_id(0), y = get_global_id(1);
  if (x < width && y < height) out[x * height + y] = in[y * width + x];
}

kernel void spmv(IN(int) starts, IN(int) columns, IN(double) values, IN(double) x, OUT(double) y, int n) {
  const long row = get_global_id(0);
  if (row >= n) return;
  double sum = 0;
  for (long k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

#define SCAN kernel __attribute__((reqd_work_group_size(SCAN_LENGTH, 1, 1)))

SCAN void scan(IN(int) in, OUT(int) out, int n) {
  local int sums[SCAN_LENGTH];
  const long i = get_global_id(0), l = get_local_id(0);
  const int own = i < n ? in[i] : 0;
  sums[l] = own;
  for (long gap = 1; gap < SCAN_LENGTH; gap *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int before = l >= gap ? sums[l - gap] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[l] += before;
  }
  if (i < n) out[i] = sums[l] - own;
}

FEW_ITEMS void scan_2(IN(int) in, OUT(int) out, int n) {
  const long blocks = (n + SCAN_LENGTH - 1) / SCAN_LENGTH;
  for (long block = stretch_begin(blocks); block < stretch_end(blocks); ++block) {
    int sum = 0;
    for (long i = block * SCAN_LENGTH, end = min(i + SCAN_LENGTH, (long)n); i < end; ++i) {
      out[i] = sum;
      sum += in[i];
    }
  }
}

#ifdef __opencl_c_work_group_collective_functions
SCAN void scan_3(IN(int) in, OUT(int) out, int n) {
  const long i = get_global_id(0);
  const int sum = work_group_scan_exclusive_add(i < n ? in[i] : 0);
  if (i < n) out[i] = sum;
}
#endif

static int is_hit(uint first, uint second) {
  const float x = (int)(first >> 8) * 0x1p-24f, y = (int)(second >> 8) * 0x1p-24f;
  return x * x + y * y < 1;
}

kernel void monte_carlo(OUT(int) hits, uint seed, int draws, int n) {
  const long i = get_global_id(0);
  if (i >= n) return;
  int count = 0;
  for (int draw = 0; draw < draws; ++draw) {
    uint a = i, b = draw, c = 0, d = 0;
#pragma unroll
    for (uint turn = 0; turn < 10; ++turn) {
      const ulong first = 0xD2511F53UL * a, second = 0xCD9E8D57UL * c;
      a = (uint)(second >> 32) ^ b ^ (seed + turn * 0x9E3779B9U);
      b = (uint)second;
      c = (uint)(first >> 32) ^ d ^ (turn * 0xBB67AE85U);
      d = (uint)first;
    }
    count += is_hit(a, b) + is_hit(c, d);
  }
  hits[i] = count;
}

kernel void rotation(IN(float) image, OUT(float) out, float cosine, float sine, int width, int height) {
  const long x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  const float dx = (int)x - 0.5f * width, dy = (int)y - 0.5f * height;
  const float u = clamp(cosine * dx - sine * dy + 0.5f * width, 0.0f, width - 1.0f);
  const float v = clamp(sine * dx + cosine * dy + 0.5f * height, 0.0f, height - 1.0f);
  const int left = min((int)u, width - 2), top = min((int)v, height - 2), at = top * width + left;
  const float upper = image[at] + (u - left) * (image[at + 1] - image[at]);
  const float lower = image[at + width] + (u - left) * (image[at + width + 1] - image[at + width]);
  out[y * width + x] = upper + (v - top) * (lower - upper);
}
