#include "mockdriver/probe/trials.h"

#include <fmt/core.h>

#include <filesystem>
#include <memory>
#include <stdexcept>

#include "mockdriver/probe/devices.h"

namespace mockdriver::probe {
namespace {

class Loader {
 public:
  Loader(const char* name, std::string_view packages) : library_(name) {
    if (library_) return;
    throw std::runtime_error(fmt::format("{}\nInstall {}.", os::Library::last_error(), packages));
  }

  template <typename Pointer>
  Pointer function(const char* name) {
    const auto found = library_.find<Pointer>(name);
    if (!found) throw std::runtime_error(os::Library::last_error());
    path_ = std::filesystem::canonical(os::export_of(found).library);
    return found;
  }

  [[nodiscard]] std::string reaches(std::string_view device) const {
    return fmt::format("{} reaches {}", path_, device);
  }
  void require(bool reached) const {
    if (!reached) throw std::runtime_error(path_ + " does not load the mock driver");
  }

 private:
  os::Library library_;
  std::string path_;
};

#define THROUGH(loader, name) (loader).function<decltype(&(name))>(#name)

std::string try_level_zero() {
  Loader loader("libze_loader.so.1", "Debian's libze1 or conda-forge's level-zero");
  loader.require(THROUGH(loader, zeInit)(0) == ZE_RESULT_SUCCESS);
  const auto drivers = items_of(THROUGH(loader, zeDriverGet), ze_driver_handle_t{});
  loader.require(!drivers.empty());
  const auto devices = items_of(THROUGH(loader, zeDeviceGet), ze_device_handle_t{}, drivers[0]);
  loader.require(!devices.empty());
  ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  THROUGH(loader, zeDeviceGetProperties)(devices[0], &properties);
  return loader.reaches(properties.name);
}

std::string try_compiler(Loader& loader, cl_device_id device) {
  const std::shared_ptr<_cl_context> context(
      THROUGH(loader, clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr),
      THROUGH(loader, clReleaseContext));
  const char* source = "kernel void k(global int* out) { out[get_global_id(0)] = 1; }";
  const std::shared_ptr<_cl_program> program(
      THROUGH(loader, clCreateProgramWithSource)(context.get(), 1, &source, nullptr, nullptr),
      THROUGH(loader, clReleaseProgram));
  if (THROUGH(loader, clBuildProgram)(program.get(), 0, nullptr, "", nullptr, nullptr) ==
      CL_SUCCESS)
    return "a kernel builds from source";
  const auto ask = [&](cl_program built, cl_uint name, std::size_t size, void* value,
                       std::size_t* needed) {
    return THROUGH(loader, clGetProgramBuildInfo)(built, device, name, size, value, needed);
  };
  throw std::runtime_error(info_text(ask, program.get(), CL_PROGRAM_BUILD_LOG));
}

}  // namespace

std::string try_the_mock(std::string_view part) {
  if (part == "level-zero") return try_level_zero();
  Loader loader("libOpenCL.so.1", "Debian's ocl-icd-libopencl1 or conda-forge's ocl-icd");
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  loader.require(THROUGH(loader, clGetPlatformIDs)(1, &platform, nullptr) == CL_SUCCESS);
  loader.require(THROUGH(loader, clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device,
                                                 nullptr) == CL_SUCCESS);
  if (part == "opencl-c") return try_compiler(loader, device);
  return loader.reaches(info_text(THROUGH(loader, clGetDeviceInfo), device, CL_DEVICE_NAME));
}

}  // namespace mockdriver::probe
