// A build folder as a list of blobs, which can be unpacked into another folder.
#pragma once

#include "culprit/core/process.hpp"
#include "stored/blobs.hpp"

namespace culprit::bisect {

struct StoredFile {
  enum class Kind : std::uint8_t { folder, file, program, symlink };
  std::string path; ///< from the build folder
  Kind kind = Kind::file;
  std::string content; ///< a blob's digest, or where a symbolic link points

  bool has_blob() const { return kind == Kind::file || kind == Kind::program; }
};

struct Snapshot {
  Id tree; ///< the one that was built
  std::vector<StoredFile> files;
  /// The commands that link the large programs. Any change shifts the addresses all over such a
  /// program, so its objects are stored in its place.
  Strings links;
  /// The source files that the build has read, in order; empty if that is not known.
  Strings inputs;
  Strings built;   ///< the targets that are up to date
  Strings targets; ///< all that the tree has by a plain name or in bin/

  /// Equal for two snapshots whose programs and libraries are the same.
  Id digest_of_tools() const;

  std::string encode() const;
  static std::optional<Snapshot> decode(std::string_view text);
};

/// A program of a build, with the shell command that links it.
using LinkCommands = std::map<std::string, std::string>;

/// Returns the files and the links of a snapshot. Each file is compressed against its version in
/// `like`. Files name their folder and its workspace, even in compiled code. Those names are
/// blanked here and filled in by `unpack`, so they need the same length in every build folder.
Snapshot take_snapshot(const fs::path &build, const LinkCommands &links, Blobs &blobs,
                       const Snapshot &like);

/// Returns false if a blob is damaged or a link fails. All files get the same time, so that Ninja
/// takes none for out of date.
bool unpack(const Snapshot &snapshot, const fs::path &build, Blobs &blobs,
            const Environment &environment);

} // namespace culprit::bisect
