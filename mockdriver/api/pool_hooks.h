#pragma once

// The `usm` check. SYCL's Level Zero adapters cut the program's allocations out of large blocks,
// with a pool of the Unified Memory Framework. Hooks on the adapters' calls to that pool make each
// such piece an object of its own, to which the usual checks apply. The pool works as it always
// does.

namespace mockdriver::api {

/// Call as a context is created, since an adapter has no pool before that.
void watch_pools();

}  // namespace mockdriver::api
