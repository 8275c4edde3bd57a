// The one copy of {fmt}'s out-of-line code. The driver loads into programs that bring their own
// {fmt}, so it cannot depend on the shared library; other files include only <fmt/core.h>.
#include <fmt/format-inl.h>

// format.h declares these as instantiated elsewhere.
namespace fmt::detail {
template auto thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl<char>(locale_ref) -> char;
}  // namespace fmt::detail
