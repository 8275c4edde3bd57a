int triple(int value);

kernel void use_triple(global int* data) { *data = triple(*data); }
