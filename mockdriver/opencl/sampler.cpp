#include "mockdriver/opencl/sampler.h"

#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/image.h"

namespace mockdriver::opencl {
namespace {

cl_sampler make_sampler(Call& call, Context& context, cl_properties normalized,
                        cl_properties addressing, cl_properties filter, Properties properties) {
  require_image_support(call);
  require(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized_coords is neither true nor false");
  require(addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT,
          CL_INVALID_VALUE, "the addressing mode is unknown");
  require(filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR, CL_INVALID_VALUE,
          "the filter mode is unknown");
  const kernel::Sampler value{static_cast<kernel::Addressing>(addressing - CL_ADDRESS_NONE),
                              static_cast<kernel::Filter>(filter - CL_FILTER_NEAREST),
                              normalized == CL_TRUE};
  return call.create<Sampler>(context, value, std::move(properties)).handle<cl_sampler>();
}

}  // namespace

cl_sampler clCreateSampler(Call& call, cl_context context, cl_bool normalized,
                           cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int* /*errcode_ret*/) {
  return make_sampler(call, call.get<Context>(context), normalized, addressing, filter, {});
}

cl_sampler clCreateSamplerWithProperties(Call& call, cl_context handle,
                                         const cl_sampler_properties* list,
                                         cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(handle);
  const Properties properties(
      list, {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE},
      CL_INVALID_VALUE);
  return make_sampler(
      call, context, properties.find(CL_SAMPLER_NORMALIZED_COORDS).value_or(CL_TRUE),
      properties.find(CL_SAMPLER_ADDRESSING_MODE).value_or(CL_ADDRESS_CLAMP),
      properties.find(CL_SAMPLER_FILTER_MODE).value_or(CL_FILTER_NEAREST), properties);
}

cl_int clRetainSampler(Call& call, cl_sampler handle) { return retain<Sampler>(call, handle); }

cl_int clReleaseSampler(Call& call, cl_sampler handle) { return release<Sampler>(call, handle); }

cl_int clGetSamplerInfo(Call& call, cl_sampler handle, cl_sampler_info name, size_t size,
                        void* value, size_t* size_ret) {
  const Sampler& sampler = call.get<Sampler>(handle);
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
      return reply.as<cl_uint>(sampler.references());
    case CL_SAMPLER_CONTEXT:
      return reply.handle(&sampler.context);
    case CL_SAMPLER_NORMALIZED_COORDS:
      return reply.as<cl_bool>(sampler.value.normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
      return reply.as<cl_addressing_mode>(CL_ADDRESS_NONE +
                                          static_cast<int>(sampler.value.addressing));
    case CL_SAMPLER_FILTER_MODE:
      return reply.as<cl_filter_mode>(CL_FILTER_NEAREST + static_cast<int>(sampler.value.filter));
    case CL_SAMPLER_PROPERTIES:
      return reply.array(sampler.properties.words());
    default:
      return Reply::kUnknownQuery;
  }
}

}  // namespace mockdriver::opencl
