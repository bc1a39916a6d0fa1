// How the readers share a text. Each line is offered to every Form in turn. A form takes the lines
// that give the text its structure, and with them opens and closes Blocks; any other line is output
// and goes to the one open block.
#pragma once

#include "reports/findings.hpp"
#include "reports/transit/transit.hpp"

namespace culprit::reports {

class Reading;

/// The output of one test or one build command.
class Block {
public:
  enum class Of : std::uint8_t { nothing_known, test, build_command };

  virtual ~Block() = default;
  virtual void read(const Line &line) = 0;
  /// Adds the block's failures to the findings. `complete` is true if the text shows the block's
  /// end.
  virtual void close(Reading &reading, bool complete) = 0;
};

class Form {
public:
  virtual ~Form() = default;
  /// Returns whether it has taken the line.
  virtual bool read(const Line &line, Reading &reading) = 0;
  virtual void finish(Reading & /*reading*/) {}
};

class Reading {
public:
  Reading();

  void read(const Line &line);
  Report finish();

  /// Gives the line to the open block, without offering it to any form.
  void read_output(const Line &line);
  /// Closes the open block as incomplete, and opens `block`.
  void open(Block::Of owner, std::unique_ptr<Block> block);
  void close(bool complete);
  bool inside(Block::Of owner) const { return owner_ == owner; }

  Report report; ///< all but its failures
  Findings findings;

private:
  std::vector<std::unique_ptr<Form>> forms_;
  std::unique_ptr<Block> block_;
  Block::Of owner_ = Block::Of::nothing_known;
};

} // namespace culprit::reports
