#include "mockdriver/api/forks.h"

#include <cstdlib>

#include "mockdriver/api/runtime_state.h"
#include "mockdriver/os/fork_server.h"
#include "mockdriver/os/self.h"

namespace mockdriver::api {
namespace {

namespace server = os::fork_server;

std::string obstacle_in(const Runtime::State& state, const std::string& folder) {
  if (state.runs_tests) return "chooses its own scenario";
  if (!os::arguments_of_ancestors().empty()) return "is started by another process";
  return server::find_obstacle(folder, state.journal.recorder().path());
}

/// The search sends only what differs between its runs, and none of that has had a say yet.
void adopt(Runtime::State& state, const scenario::Scenario& changes) {
  state.scenario.schedule = changes.schedule;
  state.scenario.device_clock = changes.device_clock;
  state.engine.reschedule(changes.schedule);
  Runtime::instance().add_rules(changes.rules);

  ledger::Summary& summary = state.journal.summary();
  summary.seed = changes.schedule.seed;
  summary.pid = os::own_pid();
  state.host.current().id = os::own_thread();
  for (const auto& [number, record] : state.journal.threads())
    record->id = static_cast<std::int32_t>(os::own_thread());
}

}  // namespace

bool is_fork_server() { return std::getenv(server::kVariable) != nullptr; }

void serve_forks(Runtime::State& state) {
  const char* const variable = std::getenv(server::kVariable);
  if (!variable) return;
  const std::string folder = variable;
  if (const std::string obstacle = obstacle_in(state, folder); !obstacle.empty())
    server::refuse(folder, obstacle);
  const std::string request = server::serve(folder, state.journal.recorder().bytes_to_restore());
  // The programs that a copy starts are no servers.
  unsetenv(server::kVariable);
  // Whether to go on tracing, and then a scenario.
  if (request.front() == '0') state.journal.recorder().stop_trace();
  adopt(state, scenario::parse_scenario(request.substr(1), "the search"));
}

}  // namespace mockdriver::api
