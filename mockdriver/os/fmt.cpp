// The one copy of {fmt}'s out-of-line code. The driver loads into programs that bring their own
// {fmt}, so it cannot depend on the shared library; other files include only <fmt/core.h>.
#include <fmt/format-inl.h>

// format.h, which spdlog uses, only declares these.
namespace fmt::detail {
template auto thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl<char>(locale_ref) -> char;
template auto dragonbox::to_decimal(float) noexcept -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> dragonbox::decimal_fp<double>;
#if FMT_VERSION >= 100000 && FMT_VERSION < 110100
template void vformat_to(buffer<char>&, string_view, vformat_args<>::type, locale_ref);
#endif
}  // namespace fmt::detail
