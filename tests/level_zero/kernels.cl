int __attribute__((overloadable)) __spirv_SpecConstant(int id, int fallback);

global int total = 40;

kernel void add(global int* data, int amount) { data[get_global_id(0)] += amount; }

kernel void multiply(global int* data, int factor) { data[get_global_id(0)] *= factor; }

kernel void reverse(global int* data, local int* scratch) {
  scratch[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
}

__attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed(global int* data) { *data = 1; }

kernel void add_to_total(int amount) { total += amount; }

kernel void constant_seven(global int* data) { *data = __spirv_SpecConstant(7, 1); }

kernel void store_through(global ulong* address) { *(global int*)*address = 1; }

kernel void wait_for_last(volatile global int* data) {
  atomic_inc(data);
  while (atomic_add(data, 0) != get_num_groups(0)) {
  }
  data[1 + get_group_id(0)] = atomic_add(data, 0);
}

kernel void shift(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
  const int2 place = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(to, place, read_imageui(from, sampler, place + (int2)(1, 0)));
}
