// The workloads in ISPC. `name_2` is another reasonable way to write `name`; the faster one competes.

extern "C" uniform int thread_count();

// The casts to int are for the 32-lane target, on which a small literal is 16 bits wide.
#define TILE_SIDE ((uniform int)16)
#define SCAN_LENGTH 256
#define BIN_COUNT 256

// Where a task's even share of `count` begins: at a multiple of `step`.
static inline uniform int share(uniform int count, uniform int step, uniform int index, uniform int tasks) {
  const uniform int64 steps = (count + step - 1) / step;
  return min((uniform int)(steps * index / tasks) * step, count);
}
#define BEGIN(count, step) share(count, step, taskIndex, taskCount)
#define END(count, step) share(count, step, taskIndex + 1, taskCount)
#define OWN_ITEMS(count) BEGIN(count, 64) ... END(count, 64)
#define FOR_OWN(i, count, step) for (uniform int i = BEGIN(count, step), end = END(count, step); i < end; i += step)

// Exports a function whose body runs as `tasks` tasks.
#define PARALLEL(name, tasks, arguments, ...)                        \
  task void name##_task(__VA_ARGS__);                                \
  export void name(__VA_ARGS__) { launch[tasks] name##_task arguments; } \
  task void name##_task(__VA_ARGS__)

PARALLEL(saxpy, thread_count(), (a, x, y, n),
         uniform float a, const uniform float x[], uniform float y[], uniform int n) {
  foreach (i = OWN_ITEMS(n)) y[i] += a * x[i];
}

PARALLEL(grey, thread_count(), (rgb, out, n), const uniform uint8 rgb[], uniform uint8 out[], uniform int n) {
  foreach (i = OWN_ITEMS(n))
    out[i] = (77 * (int)rgb[3 * i] + 150 * (int)rgb[3 * i + 1] + 29 * (int)rgb[3 * i + 2]) >> 8;
}

PARALLEL(jacobi, thread_count(), (from, out, width, height),
         const uniform double from[], uniform double out[], uniform int width, uniform int height) {
  FOR_OWN(y, height, 1) {
    const uniform bool is_edge_row = y == 0 || y == height - 1;
    foreach (x = 0 ... width) {
      const int i = y * width + x;
      cif (is_edge_row | x == 0 | x == width - 1) {
        out[i] = from[i];
      } else {
        out[i] = 0.25d * (from[i - 1] + from[i + 1] + from[i - width] + from[i + width]);
      }
    }
  }
}

PARALLEL(blur, thread_count(), (image, weights, out, radius, width, height),
         const uniform float image[], const uniform float weights[], uniform float out[], uniform int radius,
         uniform int width, uniform int height) {
  FOR_OWN(y, height, 1) {
    foreach (x = 0 ... width) {
      float sum = 0;
      uniform int tap = 0;
      for (uniform int dy = -radius; dy <= radius; ++dy) {
        const uniform float* uniform row = image + clamp(y + dy, (uniform int)0, height - 1) * width;
        for (uniform int dx = -radius; dx <= radius; ++dx)
          sum += weights[tap++] * row[clamp(x + dx, (uniform int)0, width - 1)];
      }
      out[y * width + x] = sum;
    }
  }
}

static inline int escape_time(float real, float imaginary, uniform int limit) {
  float a = 0, b = 0;
  int steps = 0;
  for (; steps < limit & a * a + b * b <= 4; ++steps) {
    // Lanes that have escaped never come back, so their values need no blending.
    unmasked {
      const float next = a * a - b * b + real;
      b = 2 * a * b + imaginary;
      a = next;
    }
  }
  return steps;
}

PARALLEL(mandelbrot, height, (out, limit, width, height),
         uniform int out[], uniform int limit, uniform int width, uniform int height) {
  const uniform int y = taskIndex;
  foreach (x = 0 ... width)
    out[y * width + x] = escape_time(-2.0f + x * (3.0f / width), -1.25f + y * (2.5f / height), limit);
}

static inline float normal_cdf(float x) {
  const float t = 1 / (1 + 0.2316419f * abs(x));
  const float series =
      t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.8212560f + t * 1.3302744f))));
  const float tail = 0.39894228f * exp(-0.5f * x * x) * series;
  return select(x > 0, 1 - tail, tail);
}

PARALLEL(black_scholes, thread_count(), (spot, strike, years, call, rate, volatility, n),
         const uniform float spot[], const uniform float strike[], const uniform float years[],
         uniform float call[], uniform float rate, uniform float volatility, uniform int n) {
  foreach (i = OWN_ITEMS(n)) {
    const float spread = volatility * sqrt(years[i]);
    const float d = (log(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
    call[i] = spot[i] * normal_cdf(d) - strike[i] * exp(-rate * years[i]) * normal_cdf(d - spread);
  }
}

PARALLEL(matmul, thread_count(), (a, b, c, n),
         const uniform float a[], const uniform float b[], uniform float c[], uniform int n) {
  FOR_OWN(y, n, 1) {
    foreach (x = 0 ... n) {
      float sum = 0;
      for (uniform int k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
      c[y * n + x] = sum;
    }
  }
}

static inline void load_tile(uniform float tile[], const uniform float matrix[], uniform int top,
                             uniform int left, uniform int n) {
  for (uniform int y = 0; y < TILE_SIDE; ++y) {
    foreach (x = 0 ... TILE_SIDE) {
      float value = 0;
      if (top + y < n & left + x < n) value = matrix[(top + y) * n + left + x];
      tile[y * TILE_SIDE + x] = value;
    }
  }
}

PARALLEL(tiled_matmul, thread_count(), (a, b, c, n),
         const uniform float a[], const uniform float b[], uniform float c[], uniform int n) {
  uniform float a_tile[TILE_SIDE * TILE_SIDE], b_tile[TILE_SIDE * TILE_SIDE], sums[TILE_SIDE * TILE_SIDE];
  FOR_OWN(top, n, TILE_SIDE) {
    for (uniform int left = 0; left < n; left += TILE_SIDE) {
      foreach (i = 0 ... TILE_SIDE * TILE_SIDE) sums[i] = 0;
      for (uniform int start = 0; start < n; start += TILE_SIDE) {
        load_tile(a_tile, a, top, start, n);
        load_tile(b_tile, b, start, left, n);
        foreach (y = 0 ... TILE_SIDE, x = 0 ... TILE_SIDE) {
          float sum = sums[y * TILE_SIDE + x];
          for (uniform int k = 0; k < TILE_SIDE; ++k) sum += a_tile[y * TILE_SIDE + k] * b_tile[k * TILE_SIDE + x];
          sums[y * TILE_SIDE + x] = sum;
        }
      }
      foreach (y = 0 ... min(TILE_SIDE, n - top), x = 0 ... min(TILE_SIDE, n - left))
        c[(top + y) * n + left + x] = sums[y * TILE_SIDE + x];
    }
  }
}

struct Vector3 {
  float x, y, z;
};

struct Body {
  float x, y, z, mass;
};

PARALLEL(nbody, thread_count(), (bodies, accelerations, n),
         const uniform Body bodies[], uniform Vector3 accelerations[], uniform int n) {
  foreach (i = OWN_ITEMS(n)) {
    const Body body = bodies[i];
    Vector3 sum = {0, 0, 0};
    for (uniform int j = 0; j < n; ++j) {
      const float x = bodies[j].x - body.x, y = bodies[j].y - body.y, z = bodies[j].z - body.z;
      const float square = x * x + y * y + z * z + 0.01f;
      const float scale = bodies[j].mass / (square * sqrt(square));
      sum.x += x * scale;
      sum.y += y * scale;
      sum.z += z * scale;
    }
    accelerations[i] = sum;
  }
}

// ISPC has no atomic addition of doubles.
static inline void add_atomically(uniform double* uniform place, uniform double value) {
  uniform int64* uniform bits = (uniform int64* uniform)place;
  uniform int64 seen = *bits, expected;
  do {
    expected = seen;
    seen = atomic_compare_exchange_global(bits, expected, (uniform int64)intbits(doublebits(expected) + value));
  } while (seen != expected);
}

PARALLEL(dot_product, thread_count(), (x, y, result, n),
         const uniform double x[], const uniform double y[], uniform double result[], uniform int n) {
  double sum = 0;
  foreach (i = OWN_ITEMS(n)) sum += x[i] * y[i];
  add_atomically(result, reduce_add(sum));
}

// Scalar, since lanes that meet in one bin would have to take turns anyway.
PARALLEL(histogram, thread_count(), (values, bins, n),
         const uniform uint8 values[], uniform uint32 bins[], uniform int n) {
  uniform uint32 counts[BIN_COUNT];
  foreach (bin = 0 ... BIN_COUNT) counts[bin] = 0;
  FOR_OWN(i, n, 1) ++counts[values[i]];
  for (uniform int bin = 0; bin < BIN_COUNT; ++bin) atomic_add_global(&bins[bin], counts[bin]);
}

PARALLEL(transpose, thread_count(), (from, out, width, height),
         const uniform float from[], uniform float out[], uniform int width, uniform int height) {
  foreach (x = BEGIN(width, 1) ... END(width, 1), y = 0 ... height) out[x * height + y] = from[y * width + x];
}

PARALLEL(transpose_2, thread_count(), (from, out, width, height),
         const uniform float from[], uniform float out[], uniform int width, uniform int height) {
  foreach_tiled (x = BEGIN(width, 1) ... END(width, 1), y = 0 ... height)
    out[x * height + y] = from[y * width + x];
}

PARALLEL(spmv, thread_count(), (starts, columns, values, x, y, n),
         const uniform int starts[], const uniform int columns[], const uniform double values[],
         const uniform double x[], uniform double y[], uniform int n) {
  FOR_OWN(row, n, 1) {
    double sum = 0;
    foreach (k = starts[row] ... starts[row + 1]) sum += values[k] * x[columns[k]];
    y[row] = reduce_add(sum);
  }
}

PARALLEL(spmv_2, thread_count(), (starts, columns, values, x, y, n),
         const uniform int starts[], const uniform int columns[], const uniform double values[],
         const uniform double x[], uniform double y[], uniform int n) {
  foreach (row = OWN_ITEMS(n)) {
    double sum = 0;
    for (int k = starts[row], last = starts[row + 1]; k < last; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}

PARALLEL(scan, thread_count(), (values, out, n), const uniform int values[], uniform int out[], uniform int n) {
  FOR_OWN(start, n, SCAN_LENGTH) {
    uniform int carry = 0;
    foreach (i = start ... min(start + SCAN_LENGTH, n)) {
      const int value = values[i];
      out[i] = carry + exclusive_scan_add(value);
      carry += (uniform int)reduce_add(value);
    }
  }
}

static inline int is_hit(uint32 first, uint32 second) {
  const float x = (int)(first >> 8) * 0x1p-24f, y = (int)(second >> 8) * 0x1p-24f;
  return x * x + y * y < 1 ? 1 : 0;
}

PARALLEL(monte_carlo, thread_count(), (hits, seed, draws, n),
         uniform int hits[], uniform uint32 seed, uniform int draws, uniform int n) {
  foreach (i = OWN_ITEMS(n)) {
    int count = 0;
    for (uniform int draw = 0; draw < draws; ++draw) {
      uint32 a = i, b = draw, c = 0, d = 0;
#pragma unroll
      for (uniform uint32 step = 0; step < 10; ++step) {
        const uint64 first = (uint64)a * 0xD2511F53ull, second = (uint64)c * 0xCD9E8D57ull;
        a = (uint32)(second >> 32) ^ b ^ (seed + step * 0x9E3779B9u);
        b = (uint32)second;
        c = (uint32)(first >> 32) ^ d ^ (step * 0xBB67AE85u);
        d = (uint32)first;
      }
      count += is_hit(a, b) + is_hit(c, d);
    }
    hits[i] = count;
  }
}

PARALLEL(rotation, thread_count(), (image, out, cosine, sine, width, height),
         const uniform float image[], uniform float out[], uniform float cosine, uniform float sine,
         uniform int width, uniform int height) {
  foreach (y = BEGIN(height, 1) ... END(height, 1), x = 0 ... width) {
    const float dx = x - 0.5f * width, dy = y - 0.5f * height;
    const float u = clamp(cosine * dx - sine * dy + 0.5f * width, 0.0f, width - 1.0f);
    const float v = clamp(sine * dx + cosine * dy + 0.5f * height, 0.0f, height - 1.0f);
    const int left = min((int)u, width - 2), top = min((int)v, height - 2);
    const int at = top * width + left;
    const float upper = image[at] + (u - left) * (image[at + 1] - image[at]);
    const float lower = image[at + width] + (u - left) * (image[at + width + 1] - image[at + width]);
    out[y * width + x] = upper + (v - top) * (lower - upper);
  }
}
