// A SYCL program that is compiled ahead of time. It prints a sum, which is 4096 if its kernels ran.
// With an argument it takes the step from a specialization constant, and so meets a known bug.

#include <cstdio>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

constexpr sycl::specialization_id<int> kStep(1);

int main(int argc, char**) try {
  constexpr std::size_t kCount = 64;
  sycl::queue queue;
  int* const data = sycl::malloc_device<int>(kCount, queue);
  const sycl::event filled = queue.fill(data, 1, kCount);
  const sycl::event stepped = queue.submit([&](sycl::handler& handler) {
    handler.depends_on(filled);
    if (argc == 1) {
      handler.parallel_for(kCount, [=](sycl::id<1> id) { data[id] += 2 * static_cast<int>(id); });
      return;
    }
    handler.set_specialization_constant<kStep>(2);
    handler.parallel_for(kCount, [=](sycl::id<1> id, sycl::kernel_handler kernel) {
      data[id] += kernel.get_specialization_constant<kStep>() * static_cast<int>(id);
    });
  });
  std::vector<int> sums(kCount);
  queue.copy(data, sums.data(), kCount, stepped);
  queue.wait_and_throw();
  sycl::free(data, queue);
  std::printf("%d\n", std::accumulate(sums.begin(), sums.end(), 0));
  return 0;
} catch (const sycl::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
