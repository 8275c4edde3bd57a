#include "mockdriver/level_zero/sampler.h"

namespace mockdriver::level_zero {
namespace {

ze_result_t zeSamplerCreate(Call& call, ze_context_handle_t context_handle,
                            ze_device_handle_t device, const ze_sampler_desc_t* desc,
                            ze_sampler_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  const bool has_images = context.device(call, device).profile.images;
  require_pointer(desc, "desc");
  require_pointer(handle, "phSampler");
  const kernel::Sampler settings = settings_of(*desc);
  if (!has_images) api::answer(ZE_RESULT_ERROR_UNINITIALIZED);
  *handle = call.create<Sampler>(context, settings).handle<ze_sampler_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeSamplerDestroy(Call& call, ze_sampler_handle_t sampler) {
  call.release(call.get<Sampler>(sampler));
  return ZE_RESULT_SUCCESS;
}

}  // namespace

kernel::Sampler settings_of(const ze_sampler_desc_t& desc) {
  using kernel::Addressing;
  // By ze_sampler_address_mode_t, whose "clamp" is to the edge.
  constexpr Addressing kModes[] = {Addressing::kNone, Addressing::kRepeat, Addressing::kClampToEdge,
                                   Addressing::kClamp, Addressing::kMirroredRepeat};
  api::require(desc.addressMode <= ZE_SAMPLER_ADDRESS_MODE_MIRROR, ZE_RESULT_ERROR_UNINITIALIZED,
               "desc->addressMode is no ze_sampler_address_mode_t");
  api::require(desc.filterMode <= ZE_SAMPLER_FILTER_MODE_LINEAR, ZE_RESULT_ERROR_UNINITIALIZED,
               "desc->filterMode is no ze_sampler_filter_mode_t");
  const bool linear = desc.filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR;
  return {kModes[desc.addressMode], linear ? kernel::Filter::kLinear : kernel::Filter::kNearest,
          desc.isNormalized != 0};
}

void bind_sampler(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeSamplerCreate),
      MOCKDRIVER_ZE_ENTRY(zeSamplerDestroy),
  });
}

}  // namespace mockdriver::level_zero
