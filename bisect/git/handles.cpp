#include "git/handles.hpp"

#include "culprit/core/error.hpp"

#include <array>
#include <mutex>

namespace culprit::bisect {

void start_libgit2() {
  static std::once_flag once;
  std::call_once(once, [] {
    git_libgit2_init();
    // The ownership check guards against hooks and configured commands, and libgit2 runs neither.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    // A tree may name files that are left out of the checkout, and missing from the clone.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    // By default only tiny trees are cached, and LLVM's test folders have thousands of entries.
    git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, size_t{1} << 20U);
    std::array extensions{"partialclone", "worktreeconfig"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions.data(), extensions.size());
  });
}

std::string last_git_error() {
  const git_error *error = git_error_last();
  return error != nullptr ? error->message : "unknown libgit2 error";
}

void check(int code, std::string_view action) {
  if (code < 0)
    throw Error("cannot {}: {}", action, last_git_error());
}

git_oid oid_of(const Id &id) {
  git_oid oid{};
  check(git_oid_fromstr(&oid, id.c_str()), "read the hash " + id);
  return oid;
}

Id id_of(const git_oid *oid) { return git_oid_tostr_s(oid); }

void Repository::Handles::check_read(int code, std::string_view what) const {
  if (code == GIT_ENOTFOUND || (code < 0 && contains(last_git_error(), "object not found")))
    throw Error("{} lacks {}{}; clone it again without --filter, or leave the path out with "
                "build.exclude",
                folder.string(), what, partial ? ", because it is a partial clone" : "");
  check(code, fmt::format("read {}", what));
}

CommitHandle Repository::Handles::commit(const Id &id) const {
  git_oid oid = oid_of(id);
  CommitHandle handle;
  check_read(handle.fill(git_commit_lookup, store, &oid), "the commit " + id);
  return handle;
}

TreeHandle Repository::Handles::tree(const Id &id) const {
  TreeHandle handle;
  if (!id.empty()) {
    git_oid oid = oid_of(id);
    check_read(handle.fill(git_tree_lookup, store, &oid), "the tree " + id);
  }
  return handle;
}

BlobHandle Repository::Handles::blob(const Id &id) const {
  BlobHandle handle;
  if (!id.empty()) {
    git_oid oid = oid_of(id);
    check_read(handle.fill(git_blob_lookup, store, &oid), "the file " + id);
  }
  return handle;
}

std::string digest(std::string_view text) {
  start_libgit2();
  git_oid oid{};
  check(git_odb_hash(&oid, text.data(), text.size(), GIT_OBJECT_BLOB), "hash a text");
  return id_of(&oid);
}

bool is_digest(std::string_view text) {
  return text.size() == GIT_OID_HEXSZ &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string digest_of_file(const fs::path &file) {
  start_libgit2();
  git_oid oid{};
  check(git_odb_hashfile(&oid, file.c_str(), GIT_OBJECT_BLOB), "hash " + file.string());
  return id_of(&oid);
}

} // namespace culprit::bisect
