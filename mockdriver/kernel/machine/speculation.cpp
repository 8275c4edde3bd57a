#include "mockdriver/kernel/machine/speculation.h"

#include <algorithm>

#include "mockdriver/kernel/lanes/float_environment.h"
#include "mockdriver/kernel/machine/machine.h"
#include "mockdriver/os/thread_pool.h"

namespace mockdriver::kernel {
namespace {

// Work counts instructions times work-items, of which a thread does several in a nanosecond.
constexpr std::uint64_t kLeastWorkOfThread = 1 << 19;
constexpr std::uint64_t kWorkOfThreadInFirstRound = 1 << 23;
/// A batch that has read what another thread should have written first may never end.
constexpr std::uint64_t kLeastWorkLimitOfBatch = 1 << 26;
/// So that one costly stretch of a launch is shared too.
constexpr std::size_t kPiecesOfThread = 4;
/// Rounds stop growing once that makes their snapshots outgrow the cache.
constexpr std::size_t kCachedSnapshotBytes = 1 << 20;
constexpr std::size_t kMostKeptSnapshotBytes = 16 << 20;
constexpr std::uint32_t kMostFailures = 2;

struct Round {
  std::size_t first;
  std::size_t count;
  std::size_t threads;
  std::uint64_t work_limit_of_batch;
};

class Worker {
 public:
  void run(const SharedLaunch& shared, const Round& round, std::size_t thread,
           std::atomic<std::uint64_t>& tickets) {
    const FloatEnvironment environment;
    shares.clear();
    accesses.clear();
    work = 0;
    snapshot.begin(tickets);
    try {
      if (!machine_) machine_ = std::make_unique<Machine>();
      machine_->begin(shared.kernel, shared.launch, shared.memory);
      machine_->memory().speculate(snapshot);
      const std::size_t pieces = round.threads * kPiecesOfThread;
      for (std::size_t turn = 0; turn < kPiecesOfThread; ++turn) {
        const std::size_t piece =
            turn * round.threads + (turn % 2 == 0 ? thread : round.threads - 1 - thread);
        const std::size_t begin = round.count * piece / pieces;
        work += machine_->speculate(round.first + begin, round.count * (piece + 1) / pieces - begin,
                                    round.work_limit_of_batch);
      }
      has_failed = false;
    } catch (const std::exception&) {
      has_failed = true;
    }
    if (machine_) machine_->memory().take_shares(shares, accesses);
    if (has_failed) machine_.reset();
  }

  Snapshot snapshot;
  std::vector<MemoryMap::Share> shares;
  std::vector<core::Access> accesses;
  std::uint64_t work = 0;
  bool has_failed = false;

 private:
  std::unique_ptr<Machine> machine_;
};

bool have_conflict(std::span<const Worker> workers) {
  using Owned = std::pair<const core::Access*, const Worker*>;
  std::vector<Owned> all;
  for (const Worker& worker : workers) {
    for (const core::Access& access : worker.accesses) all.emplace_back(&access, &worker);
  }
  std::ranges::sort(all, {}, [](const Owned& each) { return each.first->range.begin; });
  std::vector<Owned> open;
  for (const Owned& next : all) {
    const core::Access& access = *next.first;
    std::erase_if(open,
                  [&](const Owned& each) { return each.first->range.end <= access.range.begin; });
    for (const auto& [other, owner] : open) {
      if (owner != next.second && (core::is_write(access.mode) || core::is_write(other->mode)) &&
          core::first_stretch(access.range.shared_with(other->range), access.mask.get(),
                              other->mask.get())) {
        return true;
      }
    }
    open.push_back(next);
  }
  return false;
}

class Team {
 public:
  Progress run(const SharedLaunch& shared, Progress progress, std::size_t wanted,
               MemoryMap& memory) {
    const std::size_t threads = pool_.grow_to(wanted);
    if (threads < 2) return progress;
    if (workers_.size() < threads) workers_.resize(threads);
    const std::span workers(workers_.data(), threads);
    const std::uint64_t work_of_batch = progress.work / progress.batches;
    Round round{
        .count = threads * std::max(kPiecesOfThread, kWorkOfThreadInFirstRound / work_of_batch),
        .threads = threads,
        .work_limit_of_batch = std::max(kLeastWorkLimitOfBatch, 32 * work_of_batch)};
    for (std::size_t last_saved = SIZE_MAX / 4; progress.batches < shared.batches;) {
      round.first = progress.batches;
      const std::size_t left = shared.batches - progress.batches;
      if (left / 2 < round.count) round.count = left;
      if (!run_round(shared, round, workers)) {
        ++shared.kernel.code->failed_speculations;
        break;
      }
      progress.batches += round.count;
      for (const Worker& worker : workers) {
        progress.work += worker.work;
        memory.add_shares(worker.shares, worker.accesses);
      }
      const std::size_t saved = workers[0].snapshot.bytes();
      if (saved < kCachedSnapshotBytes || saved < 2 * last_saved) {
        round.count = std::min<std::size_t>(4 * round.count, UINT32_MAX);
        last_saved = saved;
      }
    }
    for (Worker& worker : workers) {
      worker.accesses.clear();
      if (worker.snapshot.bytes() > kMostKeptSnapshotBytes) worker.snapshot = {};
    }
    return progress;
  }

 private:
  bool run_round(const SharedLaunch& shared, const Round& round, std::span<Worker> workers) {
    std::atomic<std::uint64_t> tickets = 0;
    pool_.run(round.threads,
              [&](std::size_t thread) { workers[thread].run(shared, round, thread, tickets); });
    if (std::ranges::none_of(workers, &Worker::has_failed) && !have_conflict(workers)) return true;
    std::vector<Snapshot::Writer> writers;
    for (const Worker& worker : workers) writers.push_back({&worker.snapshot, worker.accesses});
    Snapshot::restore(writers);
    return false;
  }

  os::ThreadPool pool_;
  std::vector<Worker> workers_;
};

}  // namespace

Progress run_on_threads(const SharedLaunch& launch, Progress progress, MemoryMap& memory) {
  const std::size_t left = launch.batches - progress.batches;
  const std::uint64_t least_batches = kLeastWorkOfThread / (progress.work / progress.batches) + 1;
  const std::size_t threads = std::min<std::size_t>(launch.launch.threads, left / least_batches);
  if (threads < 2 || launch.kernel.code->failed_speculations >= kMostFailures) return progress;

  // Never destroyed, because static destructors launch kernels too.
  static auto* const team = new Team;
  static std::atomic_flag is_busy;
  if (is_busy.test_and_set()) return progress;
  const std::unique_ptr<std::atomic_flag, void (*)(std::atomic_flag*)> release(
      &is_busy, [](std::atomic_flag* flag) { flag->clear(); });
  return team->run(launch, progress, threads, memory);
}

}  // namespace mockdriver::kernel
