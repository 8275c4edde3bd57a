#include "mockdriver/os/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <cstdlib>
#include <string>

namespace mockdriver::os {

std::unique_ptr<Log> Log::from_environment() {
  const char* const value = std::getenv("MOCKDRIVER_LOG");
  if (!value || *value == '\0') return nullptr;
  // The engine's lock already serialises the lines.
  spdlog::sink_ptr sink;
  if (std::string_view(value) == "stderr") {
    sink = std::make_shared<spdlog::sinks::stderr_sink_st>();
  } else {
    sink = std::make_shared<spdlog::sinks::basic_file_sink_st>(value);
  }
  auto logger = std::make_shared<spdlog::logger>("mockdriver", std::move(sink));
  logger->set_pattern("[%n %P/%t] %v");
  logger->set_level(spdlog::level::debug);
  logger->flush_on(spdlog::level::debug);
  return std::make_unique<Log>(std::move(logger));
}

void Log::debug(std::string_view line) { logger_->log(spdlog::level::debug, line); }
void Log::warn(std::string_view line) { logger_->log(spdlog::level::warn, line); }

}  // namespace mockdriver::os
