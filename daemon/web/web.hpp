// The board, the API and the hooks.
#pragma once

#include "config/config.hpp"
#include "store/store.hpp"

#include <memory>

namespace culprit::web {

/// Serves on threads of its own for as long as it lives.
class Web {
public:
  /// Throws an Error if it cannot listen.
  Web(const config::Config &config, store::Store &store);
  ~Web();

  /// Such as `http://127.0.0.1:8470`, with the port that it has got.
  std::string url() const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace culprit::web
