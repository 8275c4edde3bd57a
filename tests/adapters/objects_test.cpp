// Sub-buffers, rectangles, images, programs in parts, timestamps and native handles.

#include <numeric>

#include "tests/adapters/fixture.h"

namespace mockdriver::adapters {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

constexpr std::size_t kInt = sizeof(int);

Ints counting(std::size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

using ObjectsTest = EachConfigurationTest;
INSTANTIATE_FOR_EACH_CONFIGURATION(ObjectsTest);

TEST_P(ObjectsTest, ASubBufferSharesItsBytesAndKeepsThemAlive) {
  const std::size_t skipped = std::max(rig->device().sub_buffer_alignment / kInt, std::size_t{1});
  const auto queue = rig->queue();
  auto whole = rig->ints(skipped + 3);
  const auto part = rig->context()->create_sub_buffer(whole, skipped * kInt, 2 * kInt);
  queue->enqueue(fill_with(whole, 1));
  queue->enqueue(rig->multiply_add(part, 2, 5));
  const Ints all = read_ints(*queue, whole);
  EXPECT_THAT(Ints(all.end() - 4, all.end()), ElementsAre(1, 7, 7, 1));
  EXPECT_THAT([&] { rig->context()->create_sub_buffer(whole, skipped * kInt, 4 * kInt); },
              Fails(ErrorKind::kInvalidArgument, "does not fit"));
  whole.reset();
  EXPECT_THAT(read_ints(*queue, part), ElementsAre(7, 7));
}

TEST_P(ObjectsTest, CopiesRectanglesEveryWay) {
  const auto queue = rig->queue();
  const auto first = rig->ints(12);
  const auto second = rig->ints(6);
  const Ints source = counting(16);
  Ints result(4, -1);
  const Extent square{2 * kInt, 2, 1};
  queue->enqueue(fill_with(first, 0));
  queue->enqueue(fill_with(second, 0));
  queue->enqueue(RectCopy{{{first, 5 * kInt}, 4 * kInt}, {&source[10], 4 * kInt}, square});
  const auto buffer = rig->context()->create_command_buffer();
  buffer->record(RectCopy{{{second, kInt}, 3 * kInt}, {{first, 5 * kInt}, 4 * kInt}, square});
  buffer->finalize();
  queue->submit(*buffer);
  queue->enqueue(RectCopy{{result.data()}, {{second, kInt}, 3 * kInt}, square})->wait();
  EXPECT_THAT(result, ElementsAre(10, 11, 14, 15));
  EXPECT_THAT(read_ints(*queue, second), ElementsAre(0, 10, 11, 0, 14, 15));
  EXPECT_THAT(
      [&] { queue->enqueue(RectCopy{{result.data()}, {{second, kInt}, 4 * kInt}, square}); },
      Fails(ErrorKind::kInvalidArgument, "do not fit"));
}

TEST_P(ObjectsTest, CopiesAndSamplesImages) {
  const ImageShape shape{{Channels::kR, ChannelType::kSigned, kInt}, 2, {3, 2, 1}};
  const auto queue = rig->queue();
  const auto first = rig->context()->create_image(shape);
  const auto second = rig->context()->create_image(shape);
  const Ints pixels = counting(8);
  const Rows padded{pixels.data(), 4 * kInt};
  queue->enqueue(ImageCopy{ImagePlace{first}, padded, shape.extent});
  queue->enqueue(ImageCopy{ImagePlace{second}, padded, shape.extent});
  queue->enqueue(ImageCopy{ImagePlace{second, {1, 0, 0}}, ImagePlace{first, {0, 1, 0}}, {2, 1, 1}});
  Ints copied(6);
  queue->enqueue(ImageCopy{Rows{copied.data()}, ImagePlace{second}, shape.extent})->wait();
  EXPECT_THAT(copied, ElementsAre(0, 4, 5, 4, 5, 6));

  const auto sampled = [&](Addressing addressing) {
    const auto out = rig->ints(5);
    const auto sampler = rig->context()->create_sampler({.addressing = addressing});
    queue->enqueue(Launch{rig->kernel("sample_row"), {out, first, sampler}, Range::of(5)});
    return read_ints(*queue, out);
  };
  EXPECT_THAT(sampled(Addressing::kClampToEdge), ElementsAre(4, 4, 5, 6, 6));
  EXPECT_THAT(sampled(Addressing::kClampToBorder), ElementsAre(0, 4, 5, 6, 0));
  EXPECT_THAT(
      [&] { queue->enqueue(ImageCopy{ImagePlace{first, {1, 0, 0}}, padded, shape.extent}); },
      Fails(ErrorKind::kInvalidArgument, "does not fit the image"));
}

TEST_P(ObjectsTest, LinksProgramsAndLoadsTheirBinary) {
  const Language language = rig->device().takes_spirv ? Language::kSpirv : Language::kOpenClC;
  const std::array parts{suite_program(language), suite_program(language, "linked_part")};
  const auto linked = rig->context()->link_program(parts);
  EXPECT_THAT(linked->kernel_names(), Contains("call_triple"));
  const auto loaded = rig->context()->build_program({Language::kBinary, linked->binary()});
  const auto queue = rig->queue();
  const auto data = rig->ints(1);
  queue->enqueue(fill_with(data, 2));
  for (const auto& program : {linked, loaded}) {
    queue->enqueue(Launch{program->create_kernel("call_triple"), {data}, Range::of(1)});
  }
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(18));
}

TEST_P(ObjectsTest, TimestampsFrameACommandOnAQueueWithoutProfiling) {
  const auto queue = rig->queue();
  const auto data = rig->ints(1 << 16);
  const auto before = queue->timestamp();
  queue->enqueue(fill_with(data, 1));
  const auto after = queue->timestamp();
  queue->finish();
  EXPECT_TRUE(after->is_complete());
  if (testing::Driver::is_real() && after->profile().ended == 0) {
    GTEST_SKIP() << "the driver gives no times for a marker that has a wait list";
  }
  EXPECT_LT(before->profile().ended, after->profile().ended);
}

// The fixture fails the test if a handle is destroyed twice, or never.
TEST_P(ObjectsTest, BorrowsNativeHandlesAndLeavesThemToTheirOwner) {
  const auto queue = rig->queue();
  const auto data = rig->ints(2);
  const auto kernel = rig->kernel("multiply_add");
  const auto filled = queue->enqueue(fill_with(data, 3));
  {
    const auto context = rig->context()->device()->adopt_context({rig->context()->native_handle()},
                                                                 configuration.options);
    const NativeQueue native = queue->native_queue();
    const auto same_queue = context->adopt_queue({native.handle}, native.is_immediate_list, {});
    const auto same_data = context->adopt_buffer({data->native_handle()});
    const auto same_kernel = context->adopt_kernel(
        {kernel->native_handle()}, context->adopt_program({kernel->program()->native_handle()}));
    EXPECT_EQ(same_kernel->info().name, "multiply_add");
    same_queue->enqueue(Launch{same_kernel, {same_data, bytes_of(2), bytes_of(1)}, Range::of(2)},
                        {context->adopt_event({filled->native_handle()})});
    same_queue->finish();
  }
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(7, 7));
}

}  // namespace
}  // namespace mockdriver::adapters
