// The passes over text. Their results are not verified: the tool's parser rejects the wrong ones.
#pragma once

#include "search/sweep.hpp"
#include "text/draft.hpp"

namespace culprit::reducer::text {

// Entities
void functions(Draft &draft, Selection &selection);
void unused_entities(Draft &draft, Selection &selection);
void initializers(Draft &draft, Selection &selection);
void unused_arguments(Draft &draft, Selection &selection);
void void_results(Draft &draft, Selection &selection);
void names(Draft &draft, Selection &selection);
void triple(Draft &draft, Selection &selection);
/// Turns a function definition into a declaration.
void remove_body(Entity &function);
/// Drops entities together with the comments before them, and leaves the rest of a test as written.
std::string cut_test_functions(const std::string &test, const std::string &kept,
                               Selection &selection);

// Bodies
void instructions(Draft &draft, Selection &selection);
void instructions_keeping_values(Draft &draft, Selection &selection);
void exits(Draft &draft, Selection &selection);
void first_successors(Draft &draft, Selection &selection);
void last_successors(Draft &draft, Selection &selection);
void merge_blocks(Draft &draft, Selection &selection);
void early_returns(Draft &draft, Selection &selection);
void operands_to_arguments(Draft &draft, Selection &selection);

// Decorations
void attachments(Draft &draft, Selection &selection);
void keywords(Draft &draft, Selection &selection);
void group_attributes(Draft &draft, Selection &selection);
void metadata_fields(Draft &draft, Selection &selection);
void inline_asm(Draft &draft, Selection &selection);
void alignments(Draft &draft, Selection &selection);

} // namespace culprit::reducer::text
