#pragma once

#include <memory>
#include <string_view>

namespace spdlog {
class logger;
}

namespace mockdriver::os {

/// The driver's own log of calls, commands and findings.
class Log {
 public:
  /// Null unless MOCKDRIVER_LOG is "stderr" or names a file to append to. Throws if that cannot be
  /// opened.
  static std::unique_ptr<Log> from_environment();

  explicit Log(std::shared_ptr<spdlog::logger> logger) : logger_(std::move(logger)) {}

  void debug(std::string_view line);
  void warn(std::string_view line);

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace mockdriver::os
