// Lets C-Vise, which parses C and C++, make the candidates, while the engine's judge tests them.
#pragma once

#include "culprit/core/files.hpp"
#include "search/engine.hpp"

namespace culprit::reducer::source {

/// `extension` tells C-Vise the language. If it fails, the engine gets a note that says why.
void reduce_with_cvise(Engine &engine, const fs::path &cvise, const std::string &extension);

} // namespace culprit::reducer::source
