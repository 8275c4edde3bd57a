// Modules, linking and the OpenCL C compiler.

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <random>

#include "mockdriver/kernel/lowering/block_order.h"
#include "mockdriver/kernel/sizes.h"
#include "mockdriver/os/tool.h"
#include "tests/kernel/fuzz_module.h"
#include "tests/kernel/support.h"
#include "tests/paths.h"

namespace mockdriver::kernel {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

/// A kernel `k(global uint* %out)`, with these annotations, declarations and instructions.
Bytes kernel_of(const std::string& annotations, const std::string& declarations,
                const std::string& body) {
  return assemble("OpEntryPoint Kernel %k \"k\"\n" + annotations + R"(
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %pointer = OpTypePointer CrossWorkgroup %uint
    %signature = OpTypeFunction %void %pointer
    )" + declarations +
                  R"(
    %k = OpFunction %void None %signature
    %out = OpFunctionParameter %pointer
    %entry = OpLabel
    )" + body + "\nOpReturn\nOpFunctionEnd\n");
}

auto refusal_of(const Bytes& bytes) {
  return failure_of([&] { Program::link(Module::from_spirv(bytes)); });
}

class LoadingTest : public KernelTest {
 protected:
  std::uint32_t first_word(const std::shared_ptr<const Program>& program) {
    std::vector<std::uint32_t> out(1);
    allocations_.clear();
    EXPECT_FALSE(launch(program, 1, 1, {share(out)}).fault);
    return out[0];
  }
};

TEST_F(LoadingTest, SpecializationReachesExpressionsAndSurvivesTheNativeBinary) {
  const Module module =
      Module::from_spirv(kernel_of("OpDecorate %n SpecId 7\nOpDecorate %flag SpecId 9", R"(
    %n = OpSpecConstant %uint 3
    %flag = OpSpecConstantTrue %bool
    %square = OpSpecConstantOp %uint IMul %n %n
    %chosen = OpSpecConstantOp %uint Select %flag %square %n)",
                                   "OpStore %out %chosen"));
  EXPECT_THAT(module.spec_constants(),
              ElementsAre(testing::FieldsAre(7, 4), testing::FieldsAre(9, 1)));
  EXPECT_EQ(first_word(Program::link(module)), 9);
  EXPECT_EQ(first_word(Program::link(module, {{7, 5}, {9, 0}})), 5);
  const Bytes binary = Program::link(module, {{7, 5}})->module().to_native();
  const Module loaded = Module::from_native(binary);
  EXPECT_EQ(loaded.kind(), BinaryKind::kExecutable);
  EXPECT_EQ(loaded.to_native(), binary);
  EXPECT_EQ(first_word(Program::link(loaded)), 25);
}

TEST_F(LoadingTest, RefusesASpecializationConstantWiderThanItsValues) {
  const Bytes bytes = kernel_of("OpDecorate %n SpecId 7",
                                "%huge = OpTypeInt 128 0\n!0x00070032 %huge %n !1 !0 !0 !0", "");
  EXPECT_THAT(failure_of([&] { Module::from_spirv(bytes); }),
              Pair(BuildFailure::kUnsupported, HasSubstr("128-bit specialization constants")));
}

TEST_F(LoadingTest, ReadsTheOtherByteOrder) {
  Bytes bytes = kernel_of("", "", "OpStore %out %one");
  for (auto word = bytes.begin(); word != bytes.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(first_word(Program::link(Module::from_spirv(bytes))), 1);
}

TEST_F(LoadingTest, RunsBitFieldsAndExtendedArithmetic) {
  EXPECT_EQ(first_word(Program::link(Module::from_spirv(kernel_of("", R"(
    %pair = OpTypeStruct %uint %uint
    %four = OpConstant %uint 4
    %big = OpConstant %uint 0xf00000a0)",
                                                                  R"(
    %product = OpUMulExtended %pair %big %four
    %high = OpCompositeExtract %uint %product 1
    %field = OpBitFieldSExtract %uint %big %four %four
    %joined = OpBitFieldInsert %uint %field %high %four %four
    %reversed = OpBitReverse %uint %joined
    OpStore %out %reversed)")))),
            0x5cffffff);
}

TEST_F(LoadingTest, LinksFunctionsAndVariablesAcrossModules) {
  const Module user = compile_module(
      "extern global uint counter; uint twice(uint); kernel void k(global uint* out) { *out = "
      "twice(++counter); }",
      "-cl-std=CL2.0");
  const Module provider = compile_module(
      "global uint counter = 20; global uint* global link = &counter; uint twice(uint x) { return "
      "x + *link; }",
      "-cl-std=CL2.0");
  EXPECT_THAT(user.imports(), ElementsAre("counter", "twice"));
  EXPECT_THAT(failure_of([&] { Program::link(user); }),
              Pair(BuildFailure::kLink, HasSubstr("'twice'")));

  const Module library =
      Module::from_native(Module::combine({&provider, 1}, BinaryKind::kLibrary).to_native());
  EXPECT_EQ(library.kind(), BinaryKind::kLibrary);
  const auto program = Program::link(std::array{user, library});
  EXPECT_FALSE(program->module().has_unresolved_imports());
  EXPECT_EQ(first_word(program), 42);
  EXPECT_EQ(first_word(program), 44);
  EXPECT_EQ(*program->find_variable("counter")->address, std::byte{22});
  EXPECT_EQ(first_word(Program::link(std::array{user, library})), 42)
      << "each program has its own variables";
  EXPECT_THAT(failure_of([&] { Program::link(std::array{user, library, provider}); }),
              Pair(BuildFailure::kLink, HasSubstr("defined more than once")));
  const Module other = compile_module(
      "global uint counter; uint twice(uint a, uint b) { return a; }", "-cl-std=CL2.0");
  EXPECT_THAT(failure_of([&] { Program::link(std::array{user, other}); }),
              Pair(BuildFailure::kLink, HasSubstr("does not match")));
}

TEST_F(LoadingTest, NamesWhatItCannotRun) {
  EXPECT_THAT(refusal_of(kernel_of("", "", "%x = OpIsValidEvent %bool %zero")),
              Pair(BuildFailure::kUnsupported, HasSubstr("OpIsValidEvent")));
  EXPECT_THAT(refusal_of(kernel_of("", "", "%x = OpFunctionCall %void %k %out")),
              Pair(BuildFailure::kUnsupported, HasSubstr("recursion")));
  EXPECT_THAT(refusal_of(kernel_of("", "%pipe = OpTypePipe ReadOnly", "%x = OpUndef %pipe")),
              Pair(BuildFailure::kUnsupported, HasSubstr("OpTypePipe")));
}

TEST_F(LoadingTest, RefusesNonsense) {
  for (const char* body :
       {"OpStore %one %one", "OpStore %out %missing", "%x = OpIAdd %uint %x %one",
        "%x = OpIAdd %pointer %one %one", "%x = OpFAdd %uint %one %one",
        "%x = OpCompositeExtract %uint %one 2", "OpBranch %entry\n%next = OpLabel",
        "OpBranch %next\n%next = OpLabel\n%x = OpPhi %uint %one %next"}) {
    EXPECT_THAT(refusal_of(kernel_of("", "", body)), Pair(BuildFailure::kMalformed, _)) << body;
  }
  EXPECT_THAT(refusal_of(kernel_of("", "%loop = OpTypeStruct %loop", "%x = OpUndef %loop")),
              Pair(_, HasSubstr("nesting")));
}

TEST_F(LoadingTest, RefusesDeepNestingAndHugeValuesAtOnce) {
  std::string types =
      "%t0 = OpTypeStruct %uint\n%two = OpConstant %uint 2\n%a0 = OpTypeStruct %uint\n";
  std::string loops = "%true = OpIEqual %bool %one %one\n";
  std::string loop_ends;
  for (std::uint32_t i = 1; i <= kMaxNesting + 1; ++i) {
    types += fmt::format("%t{0} = OpTypeStruct %t{1}\n%a{0} = OpTypeArray %a{1} %two\n", i, i - 1);
    loops += fmt::format("OpBranch %head{0}\n%head{0} = OpLabel\n", i);
    loop_ends.insert(
        0, fmt::format("OpBranchConditional %true %end{0} %head{0}\n%end{0} = OpLabel\n", i));
  }
  EXPECT_TRUE(load_and_run(kernel_of("", types, "%x = OpUndef %t100")));
  EXPECT_THAT(refusal_of(kernel_of("", types, "%x = OpUndef %t129")),
              Pair(_, HasSubstr("limit of 128")));
  EXPECT_THAT(refusal_of(kernel_of("", types, "%x = OpUndef %a40")),
              Pair(_, HasSubstr("scalars in a value")));
  EXPECT_THAT(refusal_of(kernel_of("", "", loops + loop_ends)),
              Pair(_, HasSubstr("nesting of loops")));
}

TEST_F(LoadingTest, RefusesAnOversizedModuleWithoutReadingIt) {
  const std::unique_ptr<void, decltype(&std::free)> untouched(std::malloc(kMaxModuleBytes + 4),
                                                              std::free);
  const std::span bytes(static_cast<const std::byte*>(untouched.get()), kMaxModuleBytes + 4);
  EXPECT_THAT(failure_of([&] { Module::from_spirv(bytes); }),
              Pair(_, HasSubstr("limit of 268435456")));
}

TEST_F(LoadingTest, RefusesEveryTruncation) {
  const Bytes spirv = kernel_of("", "", "OpStore %out %one");
  // Up to its entry point, a module cut between instructions is a valid one with no kernels.
  constexpr std::size_t kEmptyModule = 17 * sizeof(std::uint32_t);
  for (const Bytes& whole : {spirv, Module::from_spirv(spirv).to_native()}) {
    ASSERT_TRUE(load_and_run(whole));
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_EQ(load_and_run(std::span(whole).first(size)), whole == spirv && size == kEmptyModule)
          << size;
    }
  }
}

TEST_F(LoadingTest, SurvivesRandomDamage) {
  const Bytes whole = compile_module(R"(
    typedef struct { char tag; float4 v; global int* p; } S;
    __attribute__((noinline)) float4 f(S s, int i) { return i & 1 ? sin(s.v) : s.v.wzyx + s.p[i]; }
    kernel void k(global int* a, local int* b) {
      S s = {1, (float4)(a[1]), a};
      for (int i = 0; i < get_local_id(0); ++i) switch (a[i] + i) { case 3: s.v = f(s, i); case 9: atomic_inc(b); }
      barrier(CLK_LOCAL_MEM_FENCE);
      printf("%v4hlf", s.v);
    })")
                          .to_native();
  std::mt19937 random(3);
  int accepted = 0;
  constexpr int kRounds = 2000;
  for (int round = 0; round < kRounds; ++round) {
    Bytes damaged = whole;
    damaged[random() % (whole.size() / 2) * 2] = static_cast<std::byte>(random() % 128);
    accepted += load_and_run(damaged) ? 1 : 0;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, kRounds);
}

TEST(BlockOrderTest, ALoopsExitComesAfterItsBody) {
  // 1 heads a loop of 1 and 3, and leaves to 2. Nothing reaches 4.
  EXPECT_THAT(order_blocks({{1}, {2, 3}, {}, {1}, {2}}),
              ElementsAre(OrderedBlock{0}, OrderedBlock{1}, OrderedBlock{3}, OrderedBlock{1, true},
                          OrderedBlock{2}));
}

class CompilerTest : public LoadingTest {
 protected:
  void SetUp() override { setenv("MOCKDRIVER_CACHE_DIR", (folder_.path() / "cache").c_str(), 1); }
  void TearDown() override { unsetenv("MOCKDRIVER_CLANG"); }

  std::uint32_t value_of(Source source) {
    source.text += "\nkernel void k(global uint* out) { *out = VALUE; }";
    return first_word(Program::link(compile(source).module));
  }

  os::TemporaryFolder folder_;
};

TEST_F(CompilerTest, DescribesKernels) {
  const auto program = build(R"(
    typedef struct { char a; long b; } Pair;
    __attribute__((reqd_work_group_size(4, 2, 1)))
    kernel void k(global const float4* restrict in, local int* scratch, constant int* table, Pair pair,
                  short3 small, write_only image2d_t image, sampler_t sampler) {
      local int shared[25];
      shared[*table] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      *scratch = shared[pair.b];
    })");
  const KernelInfo& info = program->kernels()[0].info;
  EXPECT_EQ(info.required_group_size, (Size3{4, 2, 1}));
  EXPECT_EQ(info.attributes, "reqd_work_group_size(4,2,1)");
  EXPECT_EQ(info.local_memory_size, 100);
  EXPECT_TRUE(info.needs_uniform_groups);
  const auto is = [](ArgumentKind kind, std::size_t size, const char* name, const char* type) {
    return testing::FieldsAre(kind, size, name, type, _, _, _, _);
  };
  using enum ArgumentKind;
  EXPECT_THAT(
      info.arguments,
      ElementsAre(is(kGlobalPointer, 8, "in", "float4*"), is(kLocalPointer, 8, "scratch", "int*"),
                  is(kConstantPointer, 8, "table", "int*"), is(kValue, 16, "pair", "Pair"),
                  is(kValue, 8, "small", "short3"), is(kImage, 8, "image", "image2d_t"),
                  is(kSampler, 8, "sampler", "sampler_t")));
  EXPECT_TRUE(info.arguments[0].is_const && info.arguments[0].is_restrict &&
              !info.arguments[0].is_volatile);
  EXPECT_EQ(info.arguments[5].access, AccessQualifier::kWriteOnly);
}

TEST_F(CompilerTest, AVectorHintKeepsItsSignThroughTheCacheAndTheNativeBinary) {
  const std::array types = {"uchar2", "char2", "ulong", "int16", "uint3", "float4"};
  Source source;
  for (const char* type : types) {
    source.text +=
        fmt::format("__attribute__((vec_type_hint({0}))) kernel void k_{0}() {{}}\n", type);
  }
  const Module fresh = compile(source).module;
  for (const Module& module :
       {fresh, compile(source).module, Module::from_native(fresh.to_native())}) {
    const auto program = Program::link(module);
    for (const std::string type : types) {
      EXPECT_EQ(program->find_kernel("k_" + type)->info.attributes, "vec_type_hint(" + type + ")");
    }
  }
}

TEST_F(CompilerTest, TakesOptionsHeadersAndTheDevicesExtensions) {
  EXPECT_EQ(value_of({.options = "-D VALUE=\"1 + sizeof(\\\"$(x); y\\\")\" -cl-mad-enable"}), 9);
  EXPECT_EQ(value_of({.text = "#include \"sub/a.h\"", .headers = {{"sub/a.h", "#define VALUE 6"}}}),
            6);
  EXPECT_EQ(value_of({.text = "#if defined(cl_khr_fp16) && !defined(cl_khr_fp64) && "
                              "!defined(cl_khr_subgroup_ballot)\n"
                              "#define VALUE __OPENCL_VERSION__\n#endif",
                      .options = "-cl-std=CL3.0",
                      .extensions = {"cl_khr_fp16"}}),
            300);
}

TEST_F(CompilerTest, AnInlineFunctionNeedsNoOtherDefinition) {
  EXPECT_EQ(value_of({.text = "inline int three() { return 3; }",
                      .options = "-cl-opt-disable -DVALUE=three()"}),
            3);
}

TEST_F(CompilerTest, LogsErrorsAndWarningsWithStableNames) {
  EXPECT_THAT(failure_of([] { compile({.text = "\nkernel void k() { oops; }"}); }),
              Pair(BuildFailure::kSource,
                   testing::StartsWith("program.cl:2:19: error: use of undeclared")));
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(compile({.text = "#warning careful"}).log,
                HasSubstr("program.cl:1:2: warning: careful"));
  }
}

TEST_F(CompilerTest, RefusesOptionsAndHeaderNamesThatOpenClLacks) {
  for (const char* options : {"-o elsewhere", "-cl-std=CL9.9", "-D", "-DX=\"open"}) {
    EXPECT_THAT(failure_of([&] { check_options(options); }), Pair(BuildFailure::kOptions, _))
        << options;
  }
  EXPECT_THAT(failure_of([] { compile({.headers = {{"../a.h", ""}}}); }),
              Pair(_, HasSubstr("not a relative path")));
}

TEST_F(CompilerTest, TheCacheFollowsIncludedFilesAndIgnoresDamage) {
  const Source source{.text = "#include <value.h>",
                      .options = "-I \"" + folder_.path().string() + '"'};
  os::replace_file(folder_.path() / "value.h", "#define VALUE 1");
  EXPECT_EQ(value_of(source), 1);
  const std::filesystem::path entry =
      *std::filesystem::directory_iterator(folder_.path() / "cache");
  const auto written = last_write_time(entry);
  EXPECT_EQ(value_of(source), 1);
  EXPECT_TRUE(last_write_time(entry) == written);

  os::replace_file(folder_.path() / "value.h", "#define VALUE 2");
  EXPECT_EQ(value_of(source), 2);
  resize_file(entry, file_size(entry) / 2);
  EXPECT_EQ(value_of(source), 2);
}

TEST_F(CompilerTest, WorksInAHostThatIgnoresItsChildren) {
  const auto previous = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(value_of({.options = "-DVALUE=4"}), 4);
  EXPECT_THAT(failure_of([] { compile({.text = "oops"}); }), Pair(BuildFailure::kSource, _));
  std::signal(SIGCHLD, previous);
}

TEST_F(CompilerTest, NamesThePackagesWhenTheToolsAreMissing) {
  setenv("MOCKDRIVER_CLANG", (folder_.path() / "absent").c_str(), 1);
  EXPECT_THAT(failure_of([] { compile({}); }),
              Pair(BuildFailure::kMissingCompiler, HasSubstr("clang-15 and llvm-spirv-15")));
}

// An unoptimised kernel keeps its variables in private memory, and is many times slower.
TEST_F(CompilerTest, KeepsAKernelOptimisedThatDividesAndTakesTheRest) {
  const auto program = build(R"(
    kernel void k(global int* data, int by) {
      const int x = data[get_global_id(0)];
      data[x / by] = x % by;
    })");
  EXPECT_EQ(program->kernels()[0].info.private_memory_size, 0);
}

TEST_F(CompilerTest, DoesNotUnrollALongLoopThoughAskedTo) {
  const Module module = compile_module(R"(
    kernel void k(global int* sums, int step) {
      #pragma unroll
      for (int row = 1; row < 512; ++row) {
        #pragma unroll
        for (int i = get_local_id(0); i < 256; i += step) sums[i] += sums[row * 256 + i];
      }
    })",
                                       "-Werror");
  EXPECT_LT(module.to_native().size(), 16'000);
}

}  // namespace
}  // namespace mockdriver::kernel
