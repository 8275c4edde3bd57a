// A small, correct SYCL program with two threads, which tests/benchmarks/search explores.

#include <sycl/sycl.hpp>
#include <thread>

int main() {
  constexpr std::size_t kHalf = 256;
  sycl::queue queue{sycl::property::queue::in_order()};
  int* const data = sycl::malloc_shared<int>(2 * kHalf, queue);
  const auto work = [&](int* half) {
    queue.fill(half, 1, kHalf);
    queue.parallel_for(sycl::range<1>(kHalf), [=](sycl::id<1> i) { half[i] += 1; }).wait();
  };
  std::thread other(work, data);
  work(data + kHalf);
  other.join();
  const bool is_right = data[0] == 2 && data[kHalf] == 2;
  sycl::free(data, queue);
  return is_right ? 0 : 1;
}
