// The half of a program that needs `triple`, which kernels.cl defines.

int triple(int x);

kernel void call_triple(global int* data) { *data = triple(*data); }
