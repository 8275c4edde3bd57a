kernel void halve(global double* data) { data[get_global_id(0)] /= 2.5; }
