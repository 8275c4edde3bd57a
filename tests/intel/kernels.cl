global int bias = 3;

kernel void scale(global int* data, int factor) {
  data[get_global_id(0)] = data[get_global_id(0)] * factor + bias;
}

kernel void reverse(global int* data, local int* tile) {
  tile[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}

__attribute__((reqd_work_group_size(4, 2, 1))) kernel void in_eights(global int* data) {
  data[get_global_linear_id()] = 8;
}

__attribute__((intel_reqd_sub_group_size(16))) kernel void in_sixteens(global int* data) {
  data[get_global_id(0)] = get_sub_group_local_id();
}
