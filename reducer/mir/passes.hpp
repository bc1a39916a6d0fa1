// The passes over MIR. Each lists its items in a fixed order, and cuts those that are selected.
#pragma once

#include "mir/document.hpp"
#include "search/clues.hpp"
#include "search/sweep.hpp"

namespace culprit::reducer::mir {

// Functions and blocks
void functions(Document &document, Selection &selection);
void blocks(Document &document, Selection &selection);
void edges(Document &document, Selection &selection);
void merge_blocks(Document &document, Selection &selection);
/// Puts the code of all blocks into one.
void flatten(Document &document, Selection &selection);

// Instructions
void instructions(Document &document, Selection &selection);
void instructions_keeping_values(Document &document, Selection &selection);
/// Replaces an instruction's result by one of its operands.
void bypass_instructions(Document &document, Selection &selection);
/// Replaces an IMPLICIT_DEF by an earlier register of its kind.
void merge_registers(Document &document, Selection &selection);
/// Removes an IMPLICIT_DEF, and marks its uses `undef`.
void undef_uses(Document &document, Selection &selection);
/// Cuts all but the instructions whose opcode `message` names; false if it names none.
bool keep_named_instructions(Document &document, std::string_view message);

// Details
/// Cuts what ties the body to values, blocks and metadata of the IR.
void references_to_ir(Document &document, Selection &selection);
void fields(Document &document, Selection &selection);
void field_entries(Document &document, Selection &selection);
/// The fields and entries that only state a default.
void defaults(Document &document, Selection &selection);
void operand_flags(Document &document, Selection &selection);
void implicit_operands(Document &document, Selection &selection);
void block_headers(Document &document, Selection &selection);
/// Numbers the registers and blocks in order.
void renumber(Document &document, Selection &selection);

} // namespace culprit::reducer::mir
