// The adapter suite's kernels. Devices that take SPIR-V get the build's translation of this file.

kernel void write_ids(global int* out) {
  const size_t id = get_global_id(0);
  out[id] = (int)id;
}

// Neither commutes with itself under other arguments, so results show the order of commands.
kernel void multiply_add(global int* data, int factor, int term) {
  const size_t id = get_global_id(0);
  data[id] = data[id] * factor + term;
}

kernel void add(global int* sum, global const int* left, global const int* right) {
  const size_t id = get_global_id(0);
  sum[id] = left[id] + right[id];
}

kernel void count(global int* counters, int index) { counters[index] += 1; }

kernel void write_coordinates(global int* out) {
  const size_t x = get_global_id(0);
  const size_t y = get_global_id(1);
  out[y * get_global_size(0) + x] = (int)(10 * y + x);
}

kernel void reverse_groups(global int* data, local int* scratch) {
  const size_t item = get_local_id(0);
  scratch[item] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = scratch[get_local_size(0) - 1 - item];
}

kernel void write_whether_null(global int* out, global const int* pointer) { *out = pointer == 0; }

int triple(int x) { return 3 * x; }

#ifdef __IMAGE_SUPPORT__
kernel void sample_row(global int* out, read_only image2d_t image, sampler_t sampler) {
  const int x = get_global_id(0);
  out[x] = read_imagei(image, sampler, (int2)(x - 1, 1)).x;
}
#endif
