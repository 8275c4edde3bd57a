#include <CL/cl.h>
#include <mockdriver/control/control.h>

int main(void) {
  uint64_t contexts = 0;
  clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, NULL);
  mockdriver_live_objects("cl_context", &contexts);
  return contexts == 1 ? 0 : 1;
}
