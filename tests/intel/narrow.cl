__attribute__((intel_reqd_sub_group_size(8))) kernel void narrow(global int* data) {
  data[get_global_id(0)] = get_sub_group_local_id();
}
