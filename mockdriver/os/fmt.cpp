// The one copy of {fmt}'s out-of-line code. The driver loads into programs that bring their own
// {fmt}, so it cannot depend on the shared library; other files include only <fmt/core.h>.
#include <fmt/format-inl.h>
