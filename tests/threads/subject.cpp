// threads_subject CASE: the program that the tests of this folder run.

#include "tests/threads/subject.h"

int main(int argc, char** argv) {
  subject::Cases cases = subject::primitive_cases();
  cases.merge(subject::deadlock_cases());
  cases.merge(subject::outside_cases());
  cases.merge(subject::device_cases());
  if (argc != 2 || !cases.contains(argv[1])) {
    std::fputs("usage: threads_subject CASE\n", stderr);
    return 2;
  }
  cl_uint platforms = 0;
  clGetPlatformIDs(0, nullptr, &platforms);
  cases.at(argv[1])();
  return 0;
}
