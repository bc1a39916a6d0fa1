// Replaces types by narrower ones throughout a module. It works on the text, because a type cannot
// be changed in place in IR, and the tool's parser rejects what does not fit together.
#pragma once

#include "search/engine.hpp"

namespace culprit::reducer {

/// Gives each length of vector as few lanes as still fail, down to a scalar.
void narrow_vectors(Engine &engine);
/// Gives each integer type as few bits as still fail, down to 8.
void narrow_integers(Engine &engine);

} // namespace culprit::reducer
