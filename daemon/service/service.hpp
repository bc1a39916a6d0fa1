#pragma once

#include "config/config.hpp"

#include <functional>

namespace culprit::service {

/// Runs the daemon until a signal stops it. `on_listening` gets the board's URL.
void serve(const config::Config &config,
           const std::function<void(const std::string &)> &on_listening);

} // namespace culprit::service
