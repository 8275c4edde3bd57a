#include "mockdriver/cli/forked_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "mockdriver/os/fork_server.h"

namespace mockdriver::cli {
namespace {

using Answer = os::fork_server::Answer;
using ledger::OptionalCheck;

constexpr const char* kDiffers = "does not run the same way when it is copied";

std::string fingerprint_of(const report::Outcome& outcome) {
  std::string text = fmt::format("{} {}", outcome.status, outcome.errors.size());
  for (const report::Process& process : outcome.processes) {
    const ledger::Snapshot& snapshot = process.snapshot;
    text += fmt::format(" {} {}", snapshot.summary.schedule_hash, snapshot.findings.size());
    for (const auto& [name, count] : snapshot.calls) text += fmt::format(" {} {}", name, count);
  }
  return text;
}

/// What is plain before any server has started.
std::string obstacle_in(const Job& job, const report::Outcome& outcome) {
  const scenario::Scenario& scenario = job.scenario;
  if (outcome.processes.size() != 1) return "has several processes";
  if (job.heap_leaks || scenario.checks.has(OptionalCheck::kHostAccess) ||
      scenario.checks.has(OptionalCheck::kHeapGrowth) ||
      scenario.checks.has(OptionalCheck::kUninitialized)) {
    return "has its memory checked from its start";
  }
  const auto is_seeded = [](const scenario::Rule& rule) {
    return rule.occurrence.probability.has_value();
  };
  return std::ranges::any_of(scenario.rules, is_seeded) ? "has a rule with a probability" : "";
}

}  // namespace

/// The program, standing still. A thread supervises it as any other run is.
class ForkedRuns::Server {
 public:
  explicit Server(Job job) {
    job.environment[os::fork_server::kVariable] = folder.own();
    job.timeout_seconds.reset();
    job.linger_seconds = 0;
    job.stop = &stop_;
    supervisor_ = std::jthread([this, request = request_for(job, folder)] {
      try {
        os::run_child(request);
      } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a fresh run will tell.
      }
      client.announce_gone();
    });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    stop_.raise();
    client.dismiss();
  }

  const RunFolder folder;
  const os::fork_server::Client client{folder.own()};

 private:
  os::StopFlag stop_;
  std::jthread supervisor_;
};

ForkedRuns::ForkedRuns(Job first, const report::Outcome& outcome, std::size_t own_rules)
    : first_(std::move(first)),
      fingerprint_(fingerprint_of(outcome)),
      own_rules_(own_rules),
      obstacle_(obstacle_in(first_, outcome)) {}

ForkedRuns::~ForkedRuns() = default;

void ForkedRuns::give_up(std::string reason) {
  const std::lock_guard lock(mutex_);
  if (obstacle_.empty() && os::interrupt_signal() == 0) obstacle_ = std::move(reason);
}

std::string ForkedRuns::obstacle() const {
  const std::lock_guard lock(mutex_);
  return obstacle_;
}

std::unique_ptr<ForkedRuns::Server> ForkedRuns::take_server() {
  {
    const std::lock_guard lock(mutex_);
    if (!obstacle_.empty()) return nullptr;
    if (!idle_.empty()) {
      std::unique_ptr<Server> server = std::move(idle_.back());
      idle_.pop_back();
      return server;
    }
  }
  auto server = std::make_unique<Server>(first_);
  const Answer answer = server->client.await(first_.timeout_seconds.value_or(0));
  if (answer.kind != Answer::Kind::kReady) {
    give_up(answer.kind == Answer::Kind::kRefused
                ? answer.reason + " by its first command or thread"
                : "does not get as far as a command or thread");
    return nullptr;
  }
  for (int trial = 0; trial < 2; ++trial) {
    const std::optional<report::Outcome> outcome = run_on(*server, first_);
    if (outcome && fingerprint_of(*outcome) == fingerprint_) continue;
    give_up(kDiffers);
    return nullptr;
  }
  return server;
}

std::optional<report::Outcome> ForkedRuns::run_on(const Server& server, const Job& job) {
  scenario::Scenario changes{.schedule = job.scenario.schedule,
                             .names_threads = true,
                             .device_clock = job.scenario.device_clock};
  changes.rules.assign(job.scenario.rules.begin() + static_cast<std::ptrdiff_t>(own_rules_),
                       job.scenario.rules.end());
  server.client.request((job.trace ? "1" : "0") + scenario::to_toml_with_locations(changes));
  const Answer answer = server.client.await(job.timeout_seconds.value_or(0));
  if (answer.kind == Answer::Kind::kRefused) give_up(answer.reason);
  // Only a fresh process writes its stacks.
  if (answer.kind != Answer::Kind::kExited) return std::nullopt;
  report::Outcome outcome =
      outcome_of(job, server.folder, {.code = answer.code, .pid = answer.pid});
  return outcome.processes.size() == 1 && outcome.errors.empty() ? std::optional(std::move(outcome))
                                                                 : std::nullopt;
}

std::optional<report::Outcome> ForkedRuns::run(const Job& job) {
  const auto acts_later = [](const scenario::Rule& rule) {
    return rule.subject == scenario::Rule::Subject::kCallback;
  };
  // A longer request might not fit in the pipe.
  constexpr std::size_t kMostSteps = 500;
  const core::Schedule& schedule = job.scenario.schedule;
  if (schedule.choices.size() + (schedule.switches ? schedule.switches->size() : 0) > kMostSteps)
    return std::nullopt;
  if (!std::ranges::all_of(std::span(job.scenario.rules).subspan(own_rules_), acts_later))
    return std::nullopt;
  std::unique_ptr<Server> server = take_server();
  std::optional<report::Outcome> outcome = server ? run_on(*server, job) : std::nullopt;
  if (outcome) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(server));
  }
  return outcome;
}

}  // namespace mockdriver::cli
