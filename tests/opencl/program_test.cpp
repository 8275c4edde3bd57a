// Programs and kernels.

#include <elf.h>

#include <fstream>
#include <iterator>

#include <span>
#include "tests/opencl/support.h"
#include "tests/paths.h"

namespace mockdriver::opencl_test {
namespace {

class ProgramTest : public ClTest {
 protected:
  static cl_int build(cl_program program, const char* options = nullptr) {
    return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
  }
  cl_program compiled(const char* source) {
    cl_program program = source_program(source);
    EXPECT_CL(
        clCompileProgram(program, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
    return program;
  }
  cl_program link(const std::vector<cl_program>& inputs, const char* options = nullptr) {
    return own(clLinkProgram(context, 0, nullptr, options, static_cast<cl_uint>(inputs.size()),
                             inputs.data(), nullptr, nullptr, &error),
               clReleaseProgram);
  }
  std::string log_of(cl_program program) {
    return info_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  }
  cl_uint type_of(cl_program program) {
    return info<cl_uint>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE);
  }
  static std::vector<unsigned char> binary_of(cl_program program) {
    std::vector<unsigned char> binary(
        info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
    unsigned char* data = binary.data();
    EXPECT_CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, static_cast<void*>(&data),
                               nullptr));
    return binary;
  }
  cl_program built_from(const std::vector<unsigned char>& binary) {
    const size_t size = binary.size();
    const unsigned char* data = binary.data();
    cl_int status = 1;
    cl_program program =
        own(clCreateProgramWithBinary(context, 1, &device, &size, &data, &status, &error),
            clReleaseProgram);
    EXPECT_CL(status);
    EXPECT_CL(build(program));
    return program;
  }
  /// What the kernel `answer(global int*)` stores.
  cl_int answer_of(cl_program program) {
    cl_mem buffer = make_buffer({0});
    cl_kernel kernel = make_kernel("answer", program);
    EXPECT_CL(set_arg(kernel, 0, buffer));
    EXPECT_CL(run(kernel, 1));
    return read(buffer).front();
  }
};

constexpr const char* kAnswerSource = "kernel void answer(global int* out) { *out = VALUE; }";

TEST_F(ProgramTest, BuildsWithItsOptionsAndRebuildsOnceItHasNoKernels) {
  cl_program program = source_program(kAnswerSource);
  EXPECT_NOT_MADE(clCreateKernel(program, "answer", &error), CL_INVALID_PROGRAM_EXECUTABLE);
  ASSERT_CL(build(program, "-DVALUE=1"));
  cl_kernel kernel = clCreateKernel(program, "answer", &error);
  EXPECT_REFUSED(build(program, "-DVALUE=2"), CL_INVALID_OPERATION);
  clReleaseKernel(kernel);
  ASSERT_CL(build(program, "-DVALUE=2"));
  EXPECT_EQ(answer_of(program), 2);
  EXPECT_THAT(info_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS),
              HasSubstr("-DVALUE=2"));
  EXPECT_EQ(info_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "answer");
  EXPECT_EQ(info_text(clGetProgramInfo, program, CL_PROGRAM_SOURCE), kAnswerSource);
  EXPECT_NOT_MADE(clCreateKernel(program, "other", &error), CL_INVALID_KERNEL_NAME);
}

TEST_F(ProgramTest, ArgumentInfoThatTheBuildDidNotAskForReliesOnIntel) {
  Driver::require_mock("a driver may keep it anyway");
  cl_program program = source_program(kAnswerSource);
  ASSERT_CL(build(program, "-DVALUE=1"));
  size_t size = 0;
  EXPECT_CL(
      clGetKernelArgInfo(make_kernel("answer", program), 0, CL_KERNEL_ARG_NAME, 0, nullptr, &size));
  EXPECT_THAT(driver.take_findings(),
              ElementsAre(IsFinding("invalid_usage", "-cl-kernel-arg-info")));
}

TEST_F(ProgramTest, AKernelHasItsAttributesOnlyIfItCameFromSource) {
  const char* const source = "__attribute__((vec_type_hint(uint4))) kernel void hinted() {}";
  const auto attributes_in = [&](cl_program program) {
    return info_text(clGetKernelInfo, make_kernel("hinted", program), CL_KERNEL_ATTRIBUTES);
  };
  cl_program program = source_program(source);
  ASSERT_CL(build(program));
  EXPECT_THAT(attributes_in(program), HasSubstr("(uint4)"));
  if (Driver::is_real()) return;  // Drivers differ on the rest.
  EXPECT_EQ(attributes_in(link({compiled(source)})), "vec_type_hint(uint4)");
  EXPECT_EQ(attributes_in(built_from(binary_of(program))), "");
}

TEST_F(ProgramTest, AFailedBuildHasALogAndStillCallsBack) {
  cl_program program = source_program(kAnswerSource);
  bool called = false;
  EXPECT_EQ(clBuildProgram(
                program, 0, nullptr, nullptr,
                [](cl_program, void* flag) { *static_cast<bool*>(flag) = true; }, &called),
            CL_BUILD_PROGRAM_FAILURE);
  EXPECT_TRUE(called);
  EXPECT_THAT(log_of(program), HasSubstr("VALUE"));
  EXPECT_EQ(info<cl_int>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_ERROR);
  EXPECT_REFUSED(build(program, "-no-such-option"), CL_INVALID_BUILD_OPTIONS);
}

TEST_F(ProgramTest, AScenarioFailsOneBuildWithItsLog) {
  driver.add_rules("[[rule]]\nfail_build = 'out of registers'\nnth = 1");
  cl_program program = source_program(kAnswerSource);
  EXPECT_EQ(build(program, "-DVALUE=1"), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(log_of(program), "out of registers");
  EXPECT_CL(build(program, "-DVALUE=1"));
}

TEST_F(ProgramTest, CompilesWithEmbeddedHeadersAndLinksThroughALibrary) {
  cl_program header = source_program("int twice(int x);");
  cl_program user = source_program(
      "#include \"twice.h\"\nkernel void answer(global int* out) { *out = twice(21); }");
  const char* name = "twice.h";
  ASSERT_CL(clCompileProgram(user, 0, nullptr, nullptr, 1, &header, &name, nullptr, nullptr));
  cl_program library = link({compiled("int twice(int x) { return 2 * x; }")}, "-create-library");
  cl_program whole = link({user, library});
  EXPECT_EQ(type_of(user), cl_uint{CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT});
  EXPECT_EQ(type_of(library), cl_uint{CL_PROGRAM_BINARY_TYPE_LIBRARY});
  EXPECT_EQ(type_of(whole), cl_uint{CL_PROGRAM_BINARY_TYPE_EXECUTABLE});
  EXPECT_EQ(answer_of(whole), 42);
}

TEST_F(ProgramTest, AFailedLinkGivesAProgramThatHoldsTheLog) {
  Driver::require_mock("PoCL gives no program");
  cl_program failed =
      link({compiled("int missing(); kernel void answer(global int* out) { *out = missing(); }")});
  EXPECT_EQ(error, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(log_of(failed), HasSubstr("missing"));
}

TEST_F(ProgramTest, ItsBinaryRoundTripsAndAnotherIsRefused) {
  cl_program program = source_program(kAnswerSource);
  ASSERT_CL(build(program, "-DVALUE=2"));
  EXPECT_EQ(answer_of(built_from(binary_of(program))), 2);

  const std::vector<unsigned char> foreign(1024, 'x');
  const size_t size = foreign.size();
  const unsigned char* data = foreign.data();
  cl_int status = 1;
  EXPECT_EQ(clCreateProgramWithBinary(context, 1, &device, &size, &data, &status, &error), nullptr);
  EXPECT_EQ(error, CL_INVALID_BINARY);
  EXPECT_EQ(status, CL_INVALID_BINARY);
}

TEST_F(ProgramTest, ItsBinaryIsAnElfFileAndThoseOfTheFirstReleaseStillLoad) {
  Driver::require_mock("the binaries are the mock's");
  cl_program program = source_program(kAnswerSource);
  ASSERT_CL(build(program, "-DVALUE=2"));
  std::vector<unsigned char> binary = binary_of(program);
  EXPECT_THAT(std::span(binary).first(4), ElementsAre(0x7f, 'E', 'L', 'F'));
  for (std::size_t size = 1; size < binary.size(); size += 61) {
    const unsigned char* data = binary.data();
    EXPECT_EQ(clCreateProgramWithBinary(context, 1, &device, &size, &data, nullptr, &error),
              nullptr)
        << size;
  }
  std::ifstream file(MOCKDRIVER_SOURCE_DIR "/fixtures/format-1/answer.bin", std::ios::binary);
  binary.assign(std::istreambuf_iterator<char>(file), {});
  EXPECT_EQ(answer_of(built_from(binary)), 42);
}

TEST_F(ProgramTest, HasIntelsSubGroupFunctionsInEveryVersionOfTheLanguage) {
  Driver::require_mock("only Intel's devices have them");
  for (const char* options : {"", "-cl-std=CL3.0"}) {
    cl_program program = source_program(R"(
      __attribute__((intel_reqd_sub_group_size(8)))
      kernel void k(global uint* data, read_only image2d_t from, write_only image2d_t to) {
        const uint2 own = intel_sub_group_block_read2(data);
        const uint2 texels = intel_sub_group_block_read2(from, (int2)(8, 0));
        intel_sub_group_block_write(data, intel_sub_group_shuffle(own.y, 7 - get_sub_group_local_id()));
        intel_sub_group_block_write_ui(data + 8, texels.y + intel_sub_group_reduce_add((ushort)own.x));
        intel_sub_group_block_write_us(to, (int2)(24, 1), (ushort)(get_sub_group_local_id() % 2 ? 0 : 99));
      })");
    ASSERT_CL(build(program, options)) << log_of(program);
    const cl_image_format format{CL_R, CL_SIGNED_INT32};
    Ints pixels = iota(16);
    const auto image = [&] {
      return own(
          clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &format, 8, 2, 0, pixels.data(), &error),
          clReleaseMemObject);
    };
    cl_mem buffer = make_buffer(iota(16));
    cl_mem target = image();
    cl_kernel kernel = make_kernel("k", program);
    EXPECT_CL(set_arg(kernel, 0, buffer));
    EXPECT_CL(set_arg(kernel, 1, image()));
    EXPECT_CL(set_arg(kernel, 2, target));
    EXPECT_CL(run(kernel, 8, 8));
    EXPECT_THAT(read(buffer),
                ElementsAre(15, 14, 13, 12, 11, 10, 9, 8, 38, 39, 40, 41, 42, 43, 43, 43));
    const Size3 all{8, 2, 1};
    EXPECT_CL(clEnqueueReadImage(queue, target, CL_TRUE, kZero.data(), all.data(), 0, 0,
                                 pixels.data(), 0, nullptr, nullptr));
    EXPECT_THAT(std::span(pixels).last(4), ElementsAre(12, 13, 99, 99));
  }
}

TEST_F(ProgramTest, ABinaryHasTheOlderHeaderThatOneDnnReads) {
  Driver::require_mock("the format is Intel's");
  cl_program program = source_program(kAnswerSource);
  ASSERT_CL(build(program, "-DVALUE=1"));
  const std::vector<unsigned char> binary = binary_of(program);
  const auto& file = *reinterpret_cast<const Elf64_Ehdr*>(binary.data());
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(&binary.at(file.e_shoff)),
                           file.e_shnum);
  const auto code = std::ranges::find(sections, 0xff000005, &Elf64_Shdr::sh_type);
  ASSERT_NE(code, sections.end());
  EXPECT_THAT(std::span(reinterpret_cast<const cl_uint*>(&binary.at(code->sh_offset)), 7),
              ElementsAre(0x494e5443, 0, 0, 8, 1, 0, 0));
}

TEST_F(ProgramTest, SumsProductsOfBytesAndOfMatrices) {
  Driver::require_mock("PoCL has neither extension");
  cl_program program = source_program(R"(
    __attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(global int* data) {
      const int lane = get_sub_group_local_id();
      const int word = data[lane] * 0x01010101 - 0x03000200;
      const int2 rows = intel_sub_group_i8_u8_matrix_mad_k32((int2)(word, 1), (uint8)(lane), (int2)(0, 100));
      const float halves = intel_sub_group_f16_f16_matrix_mad_k16(0x40003c00, (int8)(0x42004400), (float)lane);
      data[lane] = rows.x + rows.y;
      data[8 + lane] = halves + sub_group_broadcast(lane, 8 + 3);
      data[16 + lane] = dot((char4)(1, -2, 3, lane), (char4)(2)) + dot_4x8packed_uu_uint(word, 0x100u);
      data[24 + lane] = dot_acc_sat_4x8packed_ss_int(lane, 1, INT_MAX - 3) - INT_MAX;
    })");
  ASSERT_CL(build(program, "-cl-std=CL3.0")) << log_of(program);
  cl_mem buffer = make_buffer(iota(32));
  cl_kernel kernel = make_kernel("k", program);
  EXPECT_CL(set_arg(kernel, 0, buffer));
  EXPECT_CL(run(kernel, 8, 8));
  Ints expected(32);
  for (int lane = 0; lane < 8; ++lane) {
    const auto at = static_cast<size_t>(lane);
    expected[at] = 28 * lane + 100 + 8 * lane;
    expected[8 + at] = 8 * (1 * 4 + 2 * 3) + lane + 3;  // The index wraps, as on Intel's GPUs.
    expected[16 + at] = 4 + 2 * lane + ((lane - 2) & 255);
    expected[24 + at] = std::min(lane - 3, 0);
  }
  EXPECT_EQ(read(buffer), expected);
}

class SpirvProgramTest : public ProgramTest {
 protected:
  SpirvProgramTest() {
    Driver::require_mock("Debian's PoCL takes no SPIR-V");
    std::ifstream file(MOCKDRIVER_BINARY_DIR "/tests/opencl/answer.spv", std::ios::binary);
    module.assign(std::istreambuf_iterator<char>(file), {});
  }
  cl_program load(size_t size) {
    return own(clCreateProgramWithIL(context, module.data(), size, &error), clReleaseProgram);
  }

  std::vector<char> module;
};

TEST_F(SpirvProgramTest, TakesItsSpecializationConstantsAtTheBuild) {
  cl_program plain = load(module.size());
  cl_program special = load(module.size());
  const cl_int value = 99;
  EXPECT_REFUSED(clSetProgramSpecializationConstant(special, 1, 2, &value), CL_INVALID_VALUE);
  EXPECT_EQ(clSetProgramSpecializationConstant(special, 2, 4, &value), CL_INVALID_SPEC_ID);
  ASSERT_CL(clSetProgramSpecializationConstant(special, 1, 4, &value));
  ASSERT_CL(build(plain));
  ASSERT_CL(build(special));
  EXPECT_EQ(answer_of(plain), 7);
  EXPECT_EQ(answer_of(special), 99);
  EXPECT_EQ(info_list<char>(clGetProgramInfo, plain, CL_PROGRAM_IL), module);
}

TEST_F(SpirvProgramTest, ATruncatedModuleFailsToBuildWithALog) {
  cl_program program = load(module.size() - 12);
  EXPECT_EQ(build(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_NE(log_of(program), "");
  EXPECT_NOT_MADE(clCreateProgramWithIL(context, kAnswerSource, 32, &error), CL_INVALID_VALUE);
}

TEST_F(ProgramTest, TheHostReadsAndWritesItsVariables) {
  Driver::require_mock("PoCL lacks the extension");
  cl_program program = source_program(
      "global int counter = 1; kernel void answer(global int* out) { *out = counter++; }");
  ASSERT_CL(build(program, "-cl-std=CL3.0"));
  using Transfer = cl_int (*)(cl_command_queue, cl_program, const char*, cl_bool, size_t, size_t,
                              void*, cl_uint, const cl_event*, cl_event*);
  const auto read_variable = extension<Transfer>("clEnqueueReadGlobalVariableINTEL");
  cl_int value = 40;
  ASSERT_CL(extension<Transfer>("clEnqueueWriteGlobalVariableINTEL")(
      queue, program, "counter", CL_TRUE, 4, 0, &value, 0, nullptr, nullptr));
  EXPECT_EQ(answer_of(program), 40);
  ASSERT_CL(read_variable(queue, program, "counter", CL_TRUE, 4, 0, &value, 0, nullptr, nullptr));
  EXPECT_EQ(value, 41);
  EXPECT_REFUSED(
      read_variable(queue, program, "counter", CL_TRUE, 4, 1, &value, 0, nullptr, nullptr),
      CL_INVALID_VALUE);
}

TEST_F(ProgramTest, ItsVariablesDoNotRaceWithThoseOfADeletedProgram) {
  driver.set_timing("instant");
  cl_program original = source_program("global int counter; kernel void count() { ++counter; }");
  ASSERT_CL(build(original, "-cl-std=CL3.0"));
  const std::vector<unsigned char> binary = binary_of(original);
  const size_t size = binary.size();
  const unsigned char* data = binary.data();
  cl_command_queue other_queue = make_queue();
  // The heap soon gives one program the addresses that an earlier one had.
  for (int round = 0; round < 16; ++round) {
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, &size, &data, nullptr, &error);
    ASSERT_CL(build(program));
    cl_kernel kernel = clCreateKernel(program, "count", &error);
    std::swap(queue, other_queue);
    ASSERT_CL(run(kernel, 1));
    clReleaseKernel(kernel);
    clReleaseProgram(program);
  }
  EXPECT_THAT(driver.findings(), IsEmpty());
}

TEST_F(ProgramTest, UsesEachAdvertisedSubGroupExtension) {
  Driver::require_mock("PoCL has no sub-groups");
  cl_program program = source_program(R"(
    kernel void share(global int* out) {
      int id = get_sub_group_local_id();
      int results[] = {sub_group_ballot(id & 1).x, sub_group_clustered_reduce_add(id, 2),
                       sub_group_reduce_add((char)id), sub_group_non_uniform_reduce_mul(id + 1),
                       sub_group_non_uniform_any(id == 3), sub_group_shuffle(10 * id, 2),
                       sub_group_shuffle_down(id, 3)};
      if (sub_group_elect()) for (int i = 0; i < 7; ++i) out[i] = results[i];
    })");
  ASSERT_CL(build(program, "-cl-std=CL3.0")) << log_of(program);
  cl_mem buffer = make_buffer(Ints(7));
  cl_kernel kernel = make_kernel("share", program);
  ASSERT_CL(set_arg(kernel, 0, buffer));
  ASSERT_CL(run(kernel, 4, 4));
  EXPECT_THAT(read(buffer), ElementsAre(0b1010, 1, 6, 24, 1, 20, 3));
}

using KernelTest = ClTest;

TEST_F(KernelTest, DescribesItselfAndItsArguments) {
  cl_kernel kernel = make_kernel("reverse");
  EXPECT_EQ(info<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), 2U);
  EXPECT_EQ(info_text(clGetKernelArgInfo, kernel, 1U, CL_KERNEL_ARG_NAME), "scratch");
  EXPECT_EQ(info_text(clGetKernelArgInfo, kernel, 1U, CL_KERNEL_ARG_TYPE_NAME), "int*");
  EXPECT_EQ(info<cl_uint>(clGetKernelArgInfo, kernel, 1U, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
            cl_uint{CL_KERNEL_ARG_ADDRESS_LOCAL});
  EXPECT_THAT(info<Size3>(clGetKernelWorkGroupInfo, make_kernel("ids"), device,
                          CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
              ElementsAre(4, 1, 1));
  cl_uint count = 0;
  ASSERT_CL(clCreateKernelsInProgram(sample_program(), 0, nullptr, &count));
  EXPECT_EQ(count, 4U);
}

TEST_F(KernelTest, RunsInGroupsWithLocalMemoryAndAnOffset) {
  cl_mem buffer = make_buffer(iota(8));
  cl_kernel kernel = make_kernel("reverse");
  ASSERT_CL(set_arg(kernel, 0, buffer));
  ASSERT_CL(clSetKernelArg(kernel, 1, 12, nullptr));
  // PoCL 6 leaves arguments out of this size, against the specification.
  if (!Driver::is_real()) {
    EXPECT_GE(info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE),
              12U);
  }
  const size_t offset = 2;
  const size_t global = 6;
  const size_t local = 3;
  ASSERT_CL(
      clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 0, nullptr, nullptr));
  EXPECT_THAT(read(buffer), ElementsAre(0, 1, 4, 3, 2, 7, 6, 5));
}

TEST_F(KernelTest, ALaunchAndACloneKeepTheArgumentsOfTheirMoment) {
  cl_mem buffer = make_buffer({0});
  cl_kernel kernel = add_kernel(buffer, 1);
  cl_kernel clone = own(clCloneKernel(kernel, &error), clReleaseKernel);
  ASSERT_CL(run(kernel, 1));
  ASSERT_CL(set_arg(kernel, 1, 10));
  ASSERT_CL(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
  ASSERT_CL(run(clone, 1));
  EXPECT_THAT(read(buffer), ElementsAre(12));
}

TEST_F(KernelTest, RefusesBadArguments) {
  cl_kernel kernel = make_kernel("add");
  EXPECT_REFUSED(set_arg(kernel, 2, 1), CL_INVALID_ARG_INDEX);
  EXPECT_REFUSED(set_arg(kernel, 0, 1), CL_INVALID_ARG_SIZE);
  EXPECT_REFUSED(set_arg(kernel, 1, cl_long{1}), CL_INVALID_ARG_SIZE);
  EXPECT_REFUSED(clSetKernelArg(kernel, 1, 4, nullptr), CL_INVALID_ARG_VALUE);
  EXPECT_REFUSED(clSetKernelArg(make_kernel("reverse"), 1, 0, nullptr), CL_INVALID_ARG_SIZE);
  EXPECT_REFUSED(run(kernel, 1), CL_INVALID_KERNEL_ARGS);
}

TEST_F(KernelTest, RefusesBadRanges) {
  cl_mem buffer = make_buffer(Ints(8));
  cl_kernel kernel = add_kernel(buffer, 1);
  const Size3 sizes = {1, 1, 1};
  EXPECT_REFUSED(
      clEnqueueNDRangeKernel(queue, kernel, 0, nullptr, sizes.data(), nullptr, 0, nullptr, nullptr),
      CL_INVALID_WORK_DIMENSION);
  EXPECT_REFUSED(run(kernel, 8, 3), CL_INVALID_WORK_GROUP_SIZE);
  cl_kernel fixed = make_kernel("ids");
  ASSERT_CL(set_arg(fixed, 0, buffer));
  EXPECT_REFUSED(run(fixed, 8, 2), CL_INVALID_WORK_GROUP_SIZE);
  ASSERT_CL(run(fixed, 8, 4));
  EXPECT_THAT(read(buffer), ElementsAre(0, 1, 2, 3, 0, 1, 2, 3));
}

TEST_F(KernelTest, AnEmptyRangeDoesNothing) {
  cl_mem buffer = make_buffer({1});
  EXPECT_CL(run(add_kernel(buffer, 1), 0));
  EXPECT_THAT(read(buffer), ElementsAre(1));
}

TEST_F(KernelTest, DoesNotKeepItsArgumentsAlive) {
  Driver::require_mock("it uses a dead handle");
  cl_mem buffer = clCreateBuffer(context, 0, 4, nullptr, &error);
  cl_kernel kernel = add_kernel(buffer, 1);
  clReleaseMemObject(buffer);
  EXPECT_EQ(run(kernel, 1), CL_INVALID_KERNEL_ARGS);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("use_after_destroy")));
}

TEST_F(KernelTest, MayNotLeaveASubBufferForItsParent) {
  Driver::require_mock("it writes out of bounds");
  cl_mem parent = make_buffer(Ints(4));
  ASSERT_CL(run(add_kernel(sub_buffer(parent, 0, 8), 1), 3));
  clFinish(queue);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("out_of_bounds", "add")));
}

TEST_F(KernelTest, CountsItsSubGroups) {
  Driver::require_mock("PoCL has no sub-groups");
  cl_kernel kernel = make_kernel("nothing");
  const size_t items = 40;
  const auto ask = [&](cl_uint name) {
    return info<size_t>(clGetKernelSubGroupInfo, kernel, device, name, sizeof items, &items);
  };
  const size_t width = ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
  EXPECT_EQ(ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE), (items + width - 1) / width);
  EXPECT_EQ(ask(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT), items * width);
}

}  // namespace
}  // namespace mockdriver::opencl_test
